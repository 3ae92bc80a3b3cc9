//! Turns accesses as the guest sees them into accesses that the host can make.
//!
//! A guest access may have any alignment and lie anywhere. Each becomes a fast path, for an aligned access inside the
//! memory that it was traced to, and a slow path that goes byte by byte. Both live in functions that all accesses of
//! one shape share, unless there is only one.

mod atomics;
mod route;
mod shape;
mod tables;
mod trace;

use shaderlift_ir::{
    Access, AtomicMode, Base, Builder, Extent, Inst, Lowering, Memory, MemoryId, Module, Op, Type, Value,
};
use shaderlift_target::{Feature, Profile};

use crate::workspace::Workspace;
use crate::{Error, Options};
pub use atomics::combine;
use route::{Helper, Router};
use shaderlift_ir::Helpers;
use shape::{Action, Shape, Spot};
use trace::Tracer;

#[derive(Default)]
pub struct MemoryPass {
    helpers: Helpers<Helper>,
    tracer: Tracer,
}

impl MemoryPass {
    pub fn run(
        &mut self,
        workspace: &mut Workspace,
        profile: &Profile,
        Options { fast_math, .. }: Options,
    ) -> Result<(), Error> {
        self.helpers.clear();
        workspace.analyse();
        self.tracer.prepare(&workspace.module, &workspace.live);
        let Self { helpers, tracer } = self;
        workspace.rewrite(
            |source, _, _| Accesses { source, tracer, router: Router::new(profile, helpers), fast_math, error: None },
            |mut accesses, b| {
                accesses.router.build_helpers(b);
                accesses.error.map_or(Ok(()), Err)
            },
        )?;
        workspace.advance();
        Ok(())
    }
}

struct Accesses<'a> {
    source: &'a Module,
    tracer: &'a Tracer,
    router: Router<'a>,
    fast_math: bool,
    error: Option<Error>,
}

impl Lowering for Accesses<'_> {
    #[inline]
    fn concerns(&self, inst: &Inst) -> bool {
        matches!(inst.op, Op::Load | Op::Store | Op::Atomic | Op::Base | Op::Trap | Op::Extract)
    }

    #[inline]
    fn lower(&mut self, b: &mut Builder, value: Value, inst: Inst) -> Value {
        match inst.op {
            Op::Load | Op::Store | Op::Atomic if b.inst(inst.arg(0)).op == Op::Place => self.access(b, value, &inst),
            Op::Base => base_address(b, inst.memory()),
            Op::Trap => b.guarded(inst.arg(0), Type::VOID, |b| tables::record_trap(b, inst.immediate())),
            _ => b.emit(inst),
        }
    }
}

impl Accesses<'_> {
    fn access(&mut self, b: &mut Builder, value: Value, inst: &Inst) -> Value {
        let place = b.inst(inst.arg(0));
        let (mut memory, mut position) = (place.memory(), place.arg(0));
        if let Memory::Output(_) = b.header.memory(memory) {
            return b.guarded(place.arg(1), Type::VOID, |b| {
                let element = b.element(memory, position);
                b.emit(Inst::of(Op::Store, Type::VOID, [element, inst.arg(1)]))
            });
        }
        let ty = if inst.op == Op::Load { inst.ty } else { b.ty(inst.arg(1)) };
        let narrow = match ty.bytes() {
            1 => Access::BYTE,
            2 => Access::SHORT,
            _ => Access::PLAIN,
        };
        let (action, operands) = match inst.op {
            Op::Load => (Action::Load(inst.access() | narrow), [Value::NONE; 2]),
            Op::Store => (Action::Store(inst.access() | narrow), [shape::to_words(b, inst.arg(1)), Value::NONE]),
            _ => (Action::Atomic(self.atomic_mode(value, inst, b.header.memory(memory))), [inst.arg(1), inst.arg(2)]),
        };

        let is_guest = b.header.memory(memory) == Memory::Guest;
        let old_address = self.source.inst(self.source.inst(value).arg(0)).arg(0);
        if is_guest && let Some(traced) = self.tracer.trace(b, position, self.source, old_address) {
            let is_read_only = matches!(b.header.memory(traced.0), Memory::Buffer(buffer) if buffer.read_only);
            if inst.op == Op::Load || !is_read_only {
                (memory, position) = traced;
            }
        }

        if inst.op == Op::Atomic && b.alignment(position, 8) < ty.bytes() {
            position = b.and_with(position, !u64::from(ty.bytes() - 1));
        }

        let moved = if inst.op == Op::Atomic { ty } else { shape::words_for(ty) };
        let shape = Shape { action, ty: moved, alignment: b.alignment(position, 16) }.normalised();
        let is_unbroken = place.mode == Inst::UNBROKEN;
        let spot = self.fixed_spot(b, memory, position, shape);
        let spot = spot.or_else(|| is_unbroken.then(|| self.robust_spot(b, memory, position, shape))?);
        if let Some(spot) = spot.filter(|_| inst.op == Op::Load) {
            // A load that cannot go wrong needs no branch.
            let (loaded, zero) = (shape.perform(b, spot, operands), b.zero(moved));
            let result = b.select(place.arg(1), loaded, zero);
            return shape::from_words(b, ty, result);
        }
        let result = b.guarded(place.arg(1), shape.result(), |b| match spot {
            Some(spot) => shape.perform(b, spot, operands),
            None if is_guest && self.tracer.has_one_access(memory, shape.writes()) => {
                self.router.access(b, memory, shape, position, operands)
            }
            None => self.router.call_access(b, memory, shape, position, operands),
        });
        if inst.op == Op::Load { shape::from_words(b, ty, result) } else { result }
    }

    /// Where an access lands if that is known now, and it is too simple to be worth a call.
    fn fixed_spot(&self, b: &mut Builder, memory: MemoryId, position: Value, shape: Shape) -> Option<Spot> {
        let bytes = match b.header.memory(memory) {
            Memory::Shared { words: Extent::Fixed(words) } | Memory::Private { words } => u64::from(words) * 4,
            Memory::Buffer(buffer) => buffer.least_bytes.into(),
            _ => return None,
        };
        let unit = shape.unit(b.header.memory(memory), self.router.profile);
        let offset = b.bits(position).filter(|offset| offset.saturating_add(shape.bytes().into()) <= bytes)?;
        let is_simple = shape.bytes() >= 4 && shape.alignment >= 4;
        is_simple.then(|| Spot { memory, unit, index: b.word(offset as u32 / unit), position })
    }

    /// Where an access lands if the device can be left to check its range.
    fn robust_spot(&self, b: &mut Builder, memory: MemoryId, position: Value, shape: Shape) -> Option<Spot> {
        // What an atomic operation finds out of range is left open, and a loop may wait on it.
        let profile = self.router.profile;
        let unit = shape.unit(b.header.memory(memory), profile);
        let updates = shape.is_atomic() || (shape.writes() && unit > shape.bytes());
        if updates || shape.alignment < shape.needed_alignment() || !profile.has(Feature::RobustBufferAccess2) {
            return None;
        }
        b.header_mut().robust_buffers = true;
        Some(Spot { memory, unit, index: b.lshr_by(position, unit.ilog2()), position })
    }

    fn atomic_mode(&mut self, value: Value, inst: &Inst, memory: Memory) -> AtomicMode {
        atomics::choose_mode(inst, memory, self.router.profile, self.fast_math).unwrap_or_else(|feature| {
            let offset = self.source.origin(value);
            self.error.get_or_insert(Error::MissingFeature { offset, operation: "a 64-bit atomic operation", feature });
            inst.atomic()
        })
    }
}

/// The guest address of a buffer.
fn base_address(b: &mut Builder, memory: MemoryId) -> Value {
    match base_of(b, memory) {
        Base::Stored { memory, offset } => {
            let index = b.word(offset / 8);
            let pointer = b.element(memory, index);
            let address = b.load(Type::I64, Access::INVARIANT, pointer);
            b.promise_low_zeros(address, Base::ALIGNMENT.ilog2());
            address
        }
        Base::Fixed(address) => b.constant(Type::I64, address),
        Base::None => b.zero(Type::I64),
    }
}

fn base_of(module: &Module, memory: MemoryId) -> Base {
    match module.header.memory(memory) {
        Memory::Buffer(buffer) => buffer.base,
        _ => Base::None,
    }
}

/// The buffers that are part of guest memory.
fn guest_buffers(module: &Module) -> impl Iterator<Item = MemoryId> {
    (0..module.header.memories.len() as u32).map(MemoryId).filter(|&memory| base_of(module, memory) != Base::None)
}
