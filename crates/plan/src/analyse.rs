//! Finds the fixed values of a shader, and makes a plan of those that name memory.

use shaderlift_ir::{Access, Builder, Class, FunctionId, Inst, Liveness, Memory, Module, Op, Type, Value};
use shaderlift_target::Profile;

use crate::guest::Shared;
use crate::program::Compiler;
use crate::{Expander, Guest, Kind, MAX_DESCRIPTOR_WORDS, Note, Plan, Request, Slot, Use};

/// How many additions deep a fixed pointer is looked for in an address.
const MAX_DEPTH: u32 = 4;
/// The most slots in a plan. Further descriptors are read when the shader runs.
const MAX_SLOTS: usize = 256;

/// Makes plans, reusing its buffers.
#[derive(Default)]
pub struct Planner {
    live: Liveness,
    /// Holds a copy of each fixed value. Its numbering finds descriptors that were loaded twice.
    fixed: Builder,
    /// The copy of each instruction of the shader, or none if it is not fixed.
    copies: Vec<Value>,
    slots: Vec<Found>,
    notes: Vec<(Value, Note)>,
    shared: Shared,
    compiler: Compiler,
}

struct Found {
    usage: Use,
    words: [Value; MAX_DESCRIPTOR_WORDS],
    origin: u32,
}

impl Planner {
    /// Analyses a shader whose control flow has been recovered.
    pub fn plan(&mut self, module: &Module, guest: &'static dyn Guest, profile: &Profile) -> Plan {
        self.live.compute(module);
        self.copies.clear();
        self.slots.clear();
        self.notes.clear();
        self.fixed.start_from(module);
        self.fixed.begin_function(FunctionId::ENTRY, Type::VOID);
        let mut sweep = Sweep { module, guest, profile, user_words: 0, writes: false, planner: self };
        for (position, inst) in module.insts().iter().enumerate() {
            let value = Value::at(position);
            let copy = sweep.planner.live.is_live(value).then(|| sweep.instruction(value, inst)).flatten();
            sweep.planner.copies.push(copy.unwrap_or(Value::NONE));
        }
        let Sweep { user_words, writes, .. } = sweep;

        if writes {
            self.follow_writes();
        }

        let Self { fixed, copies, slots, notes, compiler, .. } = self;
        let flattened = notes.iter().filter(|(_, note)| matches!(note, Note::Flattened(_)));
        let wanted = flattened.map(|(load, _)| copies[load.index()]).chain(slots.iter().flat_map(|slot| slot.words));
        let mut program = compiler.compile(fixed, user_words, wanted);
        for (load, note) in notes.iter_mut() {
            if let Note::Flattened(position) = note {
                *position = compiler.position(&mut program, fixed, copies[load.index()]);
            }
        }
        let slots = slots.iter().map(|&Found { usage, words, origin }| Slot {
            usage,
            words: words.map(|word| compiler.position(&mut program, fixed, word)),
            base: if usage.kind.is_memory() { program.allocate(2) } else { 0 },
            origin,
        });
        let slots = slots.collect();
        program.finish();
        let alignment = crate::specialise::alignment(profile);
        Plan { module: module.clone(), guest, program, slots, notes: notes.clone(), writes, alignment }
    }
}

impl Planner {
    /// Only a storage image is sure to show a shader what it has written.
    fn follow_writes(&mut self) {
        for position in 0..self.slots.len() {
            let Found { usage, words, .. } = self.slots[position];
            if usage.follows_writes && self.slots.iter().any(|other| other.usage.writes && other.words == words) {
                self.slots[position].usage.kind = Kind::StorageImage;
            }
        }
    }
}

struct Sweep<'a> {
    module: &'a Module,
    guest: &'static dyn Guest,
    profile: &'a Profile,
    planner: &'a mut Planner,
    user_words: u32,
    writes: bool,
}

impl Sweep<'_> {
    #[inline]
    fn copy(&self, value: Value) -> Option<Value> {
        if value.is_constant() {
            return Some(value);
        }
        self.planner.copies.get(value.index()).copied().filter(|&copy| copy != Value::NONE)
    }

    /// Takes note of a live instruction, and gives its copy if it is fixed.
    #[inline]
    fn instruction(&mut self, value: Value, inst: &Inst) -> Option<Value> {
        match inst.op {
            Op::DrawWord => {
                self.user_words = self.user_words.max(inst.immediate() + 1);
                Some(self.planner.fixed.emit(*inst))
            }
            Op::Load | Op::Store | Op::Atomic => self.access(value, inst),
            Op::Opaque | Op::FirstLane | Op::ReadLane | Op::Shuffle => self.copy(inst.arg(0)),
            Op::Param | Op::Result => {
                let mut copies =
                    self.module.incoming(inst).filter(|&other| other != value).map(|other| self.copy(other));
                let first = copies.next()?;
                copies.all(|copy| copy == first).then_some(first)?
            }
            op if op == Op::Extract || is_integer_arithmetic(inst) => {
                let mut is_fixed = op != Op::Extract || inst.arg(1).is_constant();
                let copy = inst.map_values(|operand| {
                    let copy = self.copy(operand);
                    is_fixed &= copy.is_some();
                    copy.unwrap_or(operand)
                });
                is_fixed.then(|| self.planner.fixed.emit(copy))
            }
            _ => None,
        }
    }

    fn access(&mut self, value: Value, inst: &Inst) -> Option<Value> {
        let is_invariant = inst.op == Op::Load && inst.access().contains(Access::INVARIANT);
        self.planner.fixed.set_origin(self.module.origin(value));
        if let Some(request) = Request::of(self.module, *inst) {
            self.writes |= inst.op != Op::Load;
            self.note_descriptors(value, &request);
            return if is_invariant { self.load_through(request) } else { None };
        }
        let place = self.module.inst(inst.arg(0));
        if place.op != Op::Place || self.module.header.memory(place.memory()) != Memory::Guest {
            return None;
        }
        self.writes |= inst.op != Op::Load;
        if is_invariant && let (Some(address), Some(guard)) = (self.copy(place.arg(0)), self.copy(place.arg(1))) {
            let pointer = self.planner.fixed.place(place.memory(), address, guard);
            self.planner.notes.push((value, Note::Flattened(0)));
            return Some(self.planner.fixed.load(inst.ty, inst.access(), pointer));
        }
        let pointer = self.pointer_in(place.arg(0), MAX_DEPTH)?;
        let usage = Use { reads: inst.op != Op::Store, writes: inst.op != Op::Load, ..Use::reading(Kind::Pointer, 2) };
        let slot = self.slot(value, usage, &pointer);
        self.planner.notes.push((value, Note::Slots([slot, None])));
        None
    }

    /// The words of a fixed pointer that an address is probably a short way from.
    fn pointer_in(&mut self, address: Value, depth: u32) -> Option<[Value; 2]> {
        let inst = self.module.inst(address);
        match self.copy(address) {
            // A small constant is an offset.
            Some(copy) if self.planner.fixed.bits(copy).is_some_and(|bits| (bits as i64).unsigned_abs() < 1 << 24) => {
                None
            }
            Some(_) if matches!(inst.op, Op::ZExt | Op::SExt | Op::Shl) => None,
            Some(copy) => Some([self.planner.fixed.low(copy), self.planner.fixed.high(copy)]),
            None if inst.op == Op::IAdd && depth > 0 => inst.values().find_map(|term| self.pointer_in(term, depth - 1)),
            None if inst.op == Op::Pack => Some([self.fixed_term(inst.arg(0), MAX_DEPTH)?, self.copy(inst.arg(1))?]),
            None => None,
        }
    }

    fn fixed_term(&self, sum: Value, depth: u32) -> Option<Value> {
        let inst = self.module.inst(sum);
        match self.copy(sum) {
            None if inst.op == Op::IAdd && depth > 0 => inst.values().find_map(|term| self.fixed_term(term, depth - 1)),
            copy => copy.filter(|copy| !copy.is_constant()),
        }
    }

    fn note_descriptors(&mut self, access: Value, request: &Request) {
        let mut rest = &request.descriptors[..];
        let slots = self.guest.uses(self.module, request).map(|usage| {
            let words = rest.split_off(..usize::from(usage?.words))?;
            let mut copies = [Value::ZERO; MAX_DESCRIPTOR_WORDS];
            for (copy, &word) in copies.iter_mut().zip(words) {
                *copy = self.copy(word)?;
            }
            self.slot(access, usage?, &copies)
        });
        self.planner.notes.push((access, Note::Slots(slots)));
    }

    fn slot(&mut self, access: Value, usage: Use, words: &[Value]) -> Option<u32> {
        let words = std::array::from_fn(|word| words.get(word).copied().unwrap_or(Value::ZERO));
        let slots = &mut self.planner.slots;
        let is_same = |slot: &Found| slot.words == words && slot.usage.can_include(&usage);
        let position = slots.iter().position(is_same).unwrap_or(slots.len());
        match slots.get_mut(position) {
            Some(slot) => slot.usage.include(&usage),
            None if position == MAX_SLOTS => return None,
            None => slots.push(Found { usage, words, origin: self.module.origin(access) }),
        }
        Some(position as u32)
    }

    /// The shader makes such a load itself. The plan does too, but only if a descriptor comes from it.
    fn load_through(&mut self, mut request: Request) -> Option<Value> {
        for value in request.descriptors.iter_mut().chain(&mut request.arguments).chain([&mut request.guard]) {
            *value = self.copy(*value)?;
        }
        let Planner { fixed, shared, .. } = &mut *self.planner;
        let mut expander = Expander { b: fixed, profile: self.profile, alignment: 1, shared };
        Some(self.guest.expand(&mut expander, &request, [None; 2]))
    }
}

/// Floats are left to the device, where most of them are wanted anyway.
#[inline]
fn is_integer_arithmetic(inst: &Inst) -> bool {
    matches!(inst.op.class(), Class::Pure | Class::Commutative)
        && matches!(inst.ty, Type::I32 | Type::I64 | Type::BOOL)
        && inst.op.info().evaluator.is_some()
}
