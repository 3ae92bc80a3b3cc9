//! Handles and instructions.

use crate::{Access, AtomicMode, FloatMode, Input, MemoryId, Op, Type};

/// The result of an instruction, named by its position, or a constant.
///
/// Constants sort after all instructions and are visible everywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(pub(crate) u32);

impl Value {
    const CONSTANT: u32 = 1 << 31;

    /// The absent value: a constant of type `void`.
    pub const NONE: Self = Self::constant_at(0);
    /// The `bool` constant false.
    pub const FALSE: Self = Self::constant_at(1);
    /// The `bool` constant true.
    pub const TRUE: Self = Self::constant_at(2);
    /// The `i32` constant zero.
    pub const ZERO: Self = Self::constant_at(3);

    /// The instruction at `index`.
    #[inline]
    pub const fn at(index: usize) -> Self {
        Self(index as u32)
    }

    #[inline]
    pub(crate) const fn constant_at(index: usize) -> Self {
        Self(index as u32 | Self::CONSTANT)
    }

    /// [`TRUE`](Self::TRUE) or [`FALSE`](Self::FALSE).
    #[inline]
    pub const fn from_bool(truth: bool) -> Self {
        if truth { Self::TRUE } else { Self::FALSE }
    }

    /// Whether this names a constant.
    #[inline]
    pub const fn is_constant(self) -> bool {
        self.0 & Self::CONSTANT != 0
    }

    /// The position among the instructions, or among the constants.
    #[inline]
    pub const fn index(self) -> usize {
        (self.0 & !Self::CONSTANT) as usize
    }

    /// The form in which an instruction stores this value.
    #[inline]
    pub const fn raw(self) -> u32 {
        self.0
    }
}

/// One instruction. Value operands come first in `args`, then immediates; unused slots are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Inst {
    /// What it does.
    pub op: Op,
    /// A modifier, of the kind that the operation's [`ModeKind`](crate::ModeKind) names.
    pub mode: u8,
    /// The type of the result.
    pub ty: Type,
    /// Operands, laid out as the operation's [`OpInfo`](crate::OpInfo) says.
    pub args: [u32; 3],
}

const _: () = assert!(size_of::<Inst>() == 16);

impl Inst {
    /// The mode of a `param` to which every round of its loop passes the first value again.
    pub const INVARIANT: u8 = 1;
    /// The mode of a `call` that has no effect but its result.
    pub const PURE: u8 = 1;
    /// The mode of a `through` whose load takes derivatives of its arguments across the quad.
    pub const DERIVES: u8 = 1;
    /// The mode of a `through` whose descriptor may lead each lane to a place of its own.
    pub const BY_LANE: u8 = 2;
    /// The mode of a `place` in a buffer whose end falls inside no word of the access, nor inside the access if that
    /// is aligned to its size.
    pub const UNBROKEN: u8 = 1;
    /// The mode of an `opaque` whose operand is known to be the same in all lanes that compute it together.
    pub const UNIFORM: u8 = 1;

    /// An instruction with no mode.
    #[inline]
    pub const fn new(op: Op, ty: Type, args: [u32; 3]) -> Self {
        Self { op, mode: 0, ty, args }
    }

    /// An instruction with no mode, all of whose operands are values.
    #[inline]
    pub fn of<const N: usize>(op: Op, ty: Type, values: [Value; N]) -> Self {
        Self::new(op, ty, std::array::from_fn(|slot| values.get(slot).map_or(0, |value| value.0)))
    }

    /// The same instruction with another mode.
    #[inline]
    pub fn with_mode(self, mode: impl Into<u8>) -> Self {
        Self { mode: mode.into(), ..self }
    }

    /// The value operand in `slot`.
    #[inline]
    pub const fn arg(&self, slot: usize) -> Value {
        Value(self.args[slot])
    }

    /// The value operands, leaving out those in a list.
    #[inline]
    pub fn values(&self) -> impl Iterator<Item = Value> + use<> {
        self.args.into_iter().take(self.op.value_count()).map(Value)
    }

    /// As [`values`](Self::values), filled up with [`Value::NONE`]. It takes no branch, which suits a hot sweep.
    #[inline(always)]
    pub fn operands(&self) -> [Value; 3] {
        let count = self.op.value_count();
        std::array::from_fn(|slot| std::hint::select_unpredictable(slot < count, Value(self.args[slot]), Value::NONE))
    }

    /// The same instruction with each value operand replaced.
    #[inline(always)]
    pub fn map_values(mut self, mut replace: impl FnMut(Value) -> Value) -> Self {
        let ([a, b, c], count) = (self.args, self.op.value_count());
        let mut mapped = |slot, arg| if slot < count { replace(Value(arg)).0 } else { arg };
        self.args = [mapped(0, a), mapped(1, b), mapped(2, c)];
        self
    }

    /// The first immediate operand.
    #[inline]
    pub fn immediate(&self) -> u32 {
        self.args[self.op.value_count()]
    }

    /// The memory that a pointer, `base` or `length` instruction names.
    #[inline]
    pub fn memory(&self) -> MemoryId {
        MemoryId(self.immediate())
    }

    /// Whether it gives this input.
    #[inline]
    pub fn is_input(&self, input: Input) -> bool {
        self.op == Op::Input && self.args[0] == input as u32
    }

    /// The guard of a `place` or `through`.
    #[inline]
    pub fn guard(&self) -> Option<Value> {
        matches!(self.op, Op::Place | Op::Through).then(|| self.arg(1))
    }

    /// The mode of a float operation.
    #[inline]
    pub const fn float_mode(&self) -> FloatMode {
        FloatMode(self.mode)
    }

    /// The mode of a load or store.
    #[inline]
    pub const fn access(&self) -> Access {
        Access(self.mode)
    }

    /// The mode of an atomic operation.
    #[inline]
    pub const fn atomic(&self) -> AtomicMode {
        AtomicMode(self.mode)
    }
}
