//! Replaces user data and accesses through descriptors by what a host can bind.

use shaderlift_ir::{
    Access, Base, Buffer, Builder, Inst, Liveness, Lowering, Memory, MemoryId, Module, OneToOne, Op, Type, Value,
    ValueMap, Walker,
};
use shaderlift_target::{Profile, host};

use crate::guest::Shared;
use crate::resolve::HAS_MEMORY;
use crate::{Bound, Expander, Guest, Key, Note, Plan, Request, heap};

/// A shader with this much user data has constants among it, and reads most of them.
const MANY_USER_WORDS: usize = 12;

/// Builds the modules of plans, reusing its buffers.
#[derive(Default)]
pub struct Specialiser {
    live: Liveness,
    walker: Walker,
    map: ValueMap,
    shared: Shared,
    bound: Vec<Bound>,
}

/// What the guest address at which a buffer's binding starts is a multiple of.
pub fn alignment(profile: &Profile) -> u32 {
    profile.limits.storage_buffer_alignment.max(Base::ALIGNMENT)
}

impl Specialiser {
    /// Builds the module for draws with a key, which has a number for each of the plan's slots, or else for all draws.
    pub fn specialise(&mut self, plan: &Plan, key: Option<&Key>, profile: &Profile, b: &mut Builder) {
        let Some(Key(key)) = key else { return self.generalise(&plan.module, plan.guest, profile, b) };
        b.start_from(&plan.module);
        let constants = declare_constants(b, plan.program.initial.len() as u32);
        self.bound.clear();
        for ((slot, &key), binding) in plan.slots.iter().zip(key).zip(host::FIRST_SLOT_BINDING..) {
            let base = Base::Stored { memory: constants, offset: 4 * slot.base };
            let buffer = Memory::Buffer(Buffer { binding, base, least_bytes: 0, read_only: !plan.writes });
            let memory =
                (slot.usage.kind.is_memory() && key & HAS_MEMORY != 0).then(|| b.header_mut().add_memory(buffer));
            self.bound.push(Bound { key, usage: slot.usage, binding, memory });
        }
        let rewrite = Task {
            guest: plan.guest,
            profile,
            alignment: plan.alignment,
            loads_user_data_in_fours: plan.user_words() >= MANY_USER_WORDS,
            notes: &plan.notes,
        };
        self.rewrite(&plan.module, rewrite, Some(constants), b);
    }

    /// Builds the module that suits every draw. Its constants are the user data alone.
    pub fn generalise(&mut self, module: &Module, guest: &dyn Guest, profile: &Profile, b: &mut Builder) {
        b.start_from(module);
        let words = module.insts().iter().filter(|inst| inst.op == Op::DrawWord).map(|inst| inst.immediate() + 1).max();
        let constants = words.map(|words| declare_constants(b, words));
        self.rewrite(
            module,
            Task { guest, profile, alignment: 1, loads_user_data_in_fours: false, notes: &[] },
            constants,
            b,
        );
    }

    fn rewrite(&mut self, source: &Module, task: Task, constants: Option<MemoryId>, b: &mut Builder) {
        let Self { live, walker, map, shared, bound } = self;
        live.compute(source);
        shared.functions.clear();
        shared.searches.clear();
        let mut rewrite = Rewrite { task, constants, bound, shared };
        walker.functions(source, live, b, &mut OneToOne::new(source, map, &mut rewrite));
        while let Some(name) = rewrite.shared.functions.begin_next(b) {
            let result = match name {
                heap::SEARCH => heap::build_search(b),
                _ => task.guest.build_function(&mut rewrite.expander(b), name),
            };
            b.return_value(result);
            b.end();
        }
    }
}

fn declare_constants(b: &mut Builder, words: u32) -> MemoryId {
    let buffer = Buffer { binding: host::CONSTANTS_BINDING, base: Base::None, least_bytes: 4 * words, read_only: true };
    b.header_mut().add_memory(Memory::Buffer(buffer))
}

#[derive(Clone, Copy)]
struct Task<'a> {
    guest: &'a dyn Guest,
    profile: &'a Profile,
    alignment: u32,
    loads_user_data_in_fours: bool,
    /// The notes that the walk has not passed yet.
    notes: &'a [(Value, Note)],
}

struct Rewrite<'a> {
    task: Task<'a>,
    constants: Option<MemoryId>,
    bound: &'a [Bound],
    shared: &'a mut Shared,
}

impl Rewrite<'_> {
    fn expander<'a>(&'a mut self, b: &'a mut Builder) -> Expander<'a> {
        Expander { b, profile: self.task.profile, alignment: self.task.alignment, shared: self.shared }
    }

    fn constant(&self, b: &mut Builder, ty: Type, position: u32) -> Value {
        let (constants, index) = (self.constants.expect("the module has user data"), b.word(4 * position / ty.bytes()));
        let pointer = b.element(constants, index);
        b.load(ty, Access::INVARIANT, pointer)
    }

    fn note(&mut self, value: Value) -> Option<Note> {
        let notes = &mut self.task.notes;
        while let Some(&(noted, note)) = notes.first().filter(|(noted, _)| *noted <= value) {
            *notes = &notes[1..];
            if noted == value {
                return Some(note);
            }
        }
        None
    }

    fn access(&mut self, b: &mut Builder, value: Value, mut inst: Inst) -> Value {
        let bound = match self.note(value) {
            Some(Note::Flattened(position)) => return self.constant(b, inst.ty, position),
            Some(Note::Slots(slots)) => slots.map(|slot| self.bound.get(slot? as usize).copied()),
            None => [None; 2],
        };
        if let Some(request) = Request::of(b, inst) {
            return self.task.guest.expand(&mut self.expander(b), &request, bound);
        }
        if let Some(memory) = bound[0].and_then(|pointer| pointer.memory) {
            // Lowering tries the binding first for an address that it finds the binding's start in.
            let (place, base) = (b.inst(inst.arg(0)), b.base(memory));
            let offset = b.isub(place.arg(0), base);
            let address = b.iadd(base, offset);
            inst.args[0] = b.place(place.memory(), address, place.arg(1)).raw();
        }
        b.emit(inst)
    }
}

impl Lowering for Rewrite<'_> {
    // An expansion may hide it, and waves have yet to be lowered.
    const KEEPS_UNIFORMITY: bool = true;

    #[inline]
    fn concerns(&self, inst: &Inst) -> bool {
        matches!(inst.op, Op::DrawWord | Op::Load | Op::Store | Op::Atomic | Op::Extract | Op::Bitcast)
    }

    fn lower(&mut self, b: &mut Builder, value: Value, inst: Inst) -> Value {
        match inst.op {
            Op::DrawWord if self.task.loads_user_data_in_fours => {
                let four = self.constant(b, Type::words(4), inst.immediate());
                b.component(four, inst.immediate() % 4)
            }
            Op::DrawWord => self.constant(b, Type::I32, inst.immediate()),
            Op::Load | Op::Store | Op::Atomic => self.access(b, value, inst),
            _ => b.emit(inst),
        }
    }
}
