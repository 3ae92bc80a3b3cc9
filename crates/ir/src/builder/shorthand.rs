//! Short ways to build common operations and small constructs.

use super::Builder;
use crate::{Access, AtomicKind, AtomicMode, Extent, FloatMode, Input, Inst, MemoryId, Op, Relation, Type, Value};

macro_rules! forwarding {
    ($via:ident($second:ty): $($name:ident $op:ident,)*) => {$(
        #[doc = concat!("[`Op::", stringify!($op), "`], by way of [`", stringify!($via), "`](Self::", stringify!($via), ").")]
        #[inline]
        pub fn $name(&mut self, a: Value, b: $second) -> Value {
            self.$via(Op::$op, a, b)
        }
    )*};
}

impl Builder {
    forwarding!(binary(Value): iadd IAdd, isub ISub, imul IMul, and And, or Or, xor Xor, shl Shl, lshr LShr, ashr AShr,);
    forwarding!(binary(Value): umin UMin, umax UMax, smin SMin, smax SMax,);
    forwarding!(test(Value): ieq IEq, ine INe, ult ULt, ule ULe, slt SLt, sle SLe, carry Carry,);
    forwarding!(binary_with(u64): iadd_with IAdd, imul_with IMul, and_with And, or_with Or, xor_with Xor,);
    forwarding!(test_with(u64): ieq_with IEq, ine_with INe, ult_with ULt, slt_with SLt,);
    forwarding!(shift_by(u32): shl_by Shl, lshr_by LShr, ashr_by AShr,);

    /// An `i32` constant.
    #[inline]
    pub fn word(&mut self, bits: u32) -> Value {
        self.constant(Type::I32, bits.into())
    }

    /// The value of type `ty` whose bits are all zero.
    pub fn zero(&mut self, ty: Type) -> Value {
        if ty == Type::VOID {
            return Value::NONE;
        }
        let component = self.constant(Type::of(ty.scalar()), 0);
        self.vector(&[component; Type::MAX_COMPONENTS as usize][..ty.components() as usize])
    }

    /// An operation whose result has the type of its one operand.
    #[inline]
    pub fn unary(&mut self, op: Op, a: Value) -> Value {
        self.emit(Inst::of(op, self.ty(a), [a]))
    }

    /// An operation whose result has the type of the first of its two operands.
    #[inline]
    pub fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.emit(Inst::of(op, self.ty(a), [a, b]))
    }

    /// As [`binary`](Self::binary), with a constant of the same type.
    #[inline]
    pub fn binary_with(&mut self, op: Op, a: Value, bits: u64) -> Value {
        let b = self.constant(self.ty(a), bits);
        self.binary(op, a, b)
    }

    /// A shift by a constant count.
    #[inline]
    pub fn shift_by(&mut self, op: Op, a: Value, count: u32) -> Value {
        let count = self.word(count);
        self.binary(op, a, count)
    }

    /// A comparison of two scalar integers.
    #[inline]
    pub fn test(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.emit(Inst::of(op, Type::BOOL, [a, b]))
    }

    /// As [`test`](Self::test), with a constant of the same type.
    #[inline]
    pub fn test_with(&mut self, op: Op, a: Value, bits: u64) -> Value {
        let b = self.constant(self.ty(a), bits);
        self.test(op, a, b)
    }

    /// An operation with one operand and a result of type `ty`.
    #[inline]
    pub fn convert(&mut self, op: Op, ty: Type, a: Value) -> Value {
        self.emit(Inst::of(op, ty, [a]))
    }

    /// The same bits as type `ty`.
    #[inline]
    pub fn bitcast(&mut self, ty: Type, a: Value) -> Value {
        if self.ty(a) == ty { a } else { self.convert(Op::Bitcast, ty, a) }
    }

    /// The complement.
    #[inline]
    pub fn not(&mut self, a: Value) -> Value {
        self.unary(Op::Not, a)
    }

    /// `a & !b`.
    #[inline]
    pub fn and_not(&mut self, a: Value, b: Value) -> Value {
        let complement = self.not(b);
        self.and(a, complement)
    }

    /// `yes` where `condition` holds, else `no`.
    #[inline]
    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.emit(Inst::of(Op::Select, self.ty(yes), [condition, yes, no]))
    }

    /// The `i32` one where `condition` holds, else zero.
    pub fn one_if(&mut self, condition: Value) -> Value {
        let one = self.word(1);
        self.select(condition, one, Value::ZERO)
    }

    /// A bit field at a fixed place, with `op` either [`Op::UField`] or [`Op::SField`].
    pub fn field(&mut self, op: Op, a: Value, offset: u32, width: u32) -> Value {
        let [offset, width] = [offset, width].map(|bits| self.word(bits));
        self.emit(Inst::of(op, Type::I32, [a, offset, width]))
    }

    /// The `i64` made of two words.
    #[inline]
    pub fn pack(&mut self, low: Value, high: Value) -> Value {
        self.emit(Inst::of(Op::Pack, Type::I64, [low, high]))
    }

    /// The low word of an `i64`.
    #[inline]
    pub fn low(&mut self, a: Value) -> Value {
        self.convert(Op::Trunc, Type::I32, a)
    }

    /// The high word of an `i64`.
    #[inline]
    pub fn high(&mut self, a: Value) -> Value {
        self.convert(Op::High, Type::I32, a)
    }

    /// A component of a vector; component zero of a scalar is the scalar.
    #[inline]
    pub fn component(&mut self, vector: Value, position: u32) -> Value {
        let ty = self.ty(vector);
        if ty.components() == 1 {
            return vector;
        }
        let position = self.word(position);
        self.emit(Inst::of(Op::Extract, Type::of(ty.scalar()), [vector, position]))
    }

    /// A float operation whose result has the type of its first operand.
    #[inline]
    pub fn float<const N: usize>(&mut self, op: Op, mode: FloatMode, operands: [Value; N]) -> Value {
        self.emit(Inst::of(op, self.ty(operands[0]), operands).with_mode(mode))
    }

    /// An `f32` constant.
    pub fn single(&mut self, number: f32) -> Value {
        self.constant(Type::F32, number.to_bits().into())
    }

    /// The host's own float operation, for results that the guest does not define exactly.
    #[inline]
    pub fn native<const N: usize>(&mut self, op: Op, operands: [Value; N]) -> Value {
        self.float(op, FloatMode::NATIVE, operands)
    }

    /// `a / b`, as close as the host's own operations get.
    pub fn native_quotient(&mut self, a: Value, b: Value) -> Value {
        let reciprocal = self.native(Op::FReciprocal, [b]);
        self.native(Op::FMul, [a, reciprocal])
    }

    /// A conversion to or from a float.
    #[inline]
    pub fn float_convert(&mut self, op: Op, mode: FloatMode, ty: Type, a: Value) -> Value {
        self.emit(Inst::of(op, ty, [a]).with_mode(mode))
    }

    /// A comparison of two scalar floats.
    #[inline]
    pub fn float_test(&mut self, relation: Relation, mode: FloatMode, a: Value, b: Value) -> Value {
        self.emit(Inst::new(Op::FCompare, Type::BOOL, [a.raw(), b.raw(), relation.0.into()]).with_mode(mode))
    }

    /// Something that the dispatch or draw gives.
    pub fn input(&mut self, input: Input) -> Value {
        self.emit(Inst::new(Op::Input, input.ty(), [input as u32, 0, 0]))
    }

    /// A word of the draw's user data.
    pub fn draw_word(&mut self, number: u32) -> Value {
        self.emit(Inst::new(Op::DrawWord, Type::I32, [number, 0, 0]))
    }

    /// An [`Op::Through`] with this mode, from up to 15 words of descriptors and up to 15 of arguments.
    pub fn through(&mut self, form: u32, mode: u8, descriptors: &[Value], guard: Value, arguments: &[Value]) -> Value {
        let [descriptors, arguments] = [descriptors, arguments].map(|words| {
            let mut list = [self.word(form); Type::MAX_COMPONENTS as usize];
            list[1..].iter_mut().zip(words).for_each(|(slot, &word)| *slot = self.bitcast(Type::I32, word));
            self.vector(&list[..1 + words.len()])
        });
        self.emit(Inst::of(Op::Through, Type::POINTER, [descriptors, guard, arguments]).with_mode(mode))
    }

    /// Whether the lane is a pixel, and not a helper.
    pub fn is_real_pixel(&mut self) -> Value {
        let helper = self.input(Input::Helper);
        self.ieq(helper, Value::ZERO)
    }

    /// Whether a value is what [`is_real_pixel`](Self::is_real_pixel) gives.
    pub fn means_real_pixel(&self, value: Value) -> bool {
        self.with_constant(Op::IEq, value)
            .is_some_and(|(operand, bits)| bits == 0 && self.inst(operand).is_input(Input::Helper))
    }

    /// An [`Op::QuadShuffle`] of a word.
    pub fn quad_shuffle(&mut self, word: Value, pattern: u8) -> Value {
        self.emit(Inst::new(Op::QuadShuffle, Type::I32, [word.raw(), pattern.into(), 0]))
    }

    /// The value of an extent.
    pub fn extent(&mut self, extent: Extent) -> Value {
        match extent {
            Extent::Fixed(number) => self.word(number),
            Extent::Specialized(id) => self.emit(Inst::new(Op::Specialized, Type::I32, [id, 0, 0])),
        }
    }

    /// The mask of running lanes where `condition` holds.
    #[inline]
    pub fn ballot(&mut self, condition: Value) -> Value {
        self.convert(Op::Ballot, self.header.mask_type(), condition)
    }

    /// This lane's bit of `mask`.
    #[inline]
    pub fn lane_bit(&mut self, mask: Value) -> Value {
        self.convert(Op::LaneBit, Type::BOOL, mask)
    }

    /// An operation with no operands and no result, such as a barrier.
    pub fn effect(&mut self, op: Op) {
        self.emit(Inst::new(op, Type::VOID, [0; 3]));
    }

    /// Reports a trap at the guest's code `offset` where `condition` holds.
    pub fn trap(&mut self, condition: Value, offset: u32) {
        self.emit(Inst::new(Op::Trap, Type::VOID, [condition.raw(), offset, 0]));
    }

    /// The guest address of a buffer.
    pub fn base(&mut self, memory: MemoryId) -> Value {
        self.emit(Inst::new(Op::Base, Type::I64, [memory.0, 0, 0]))
    }

    /// The number of whole elements of `bytes` each in a buffer.
    pub fn length(&mut self, memory: MemoryId, bytes: u32) -> Value {
        self.emit(Inst::new(Op::Length, Type::I32, [memory.0, bytes, 0]))
    }

    /// A pointer as a guest sees it; see [`Op::Place`].
    #[inline]
    pub fn place(&mut self, memory: MemoryId, address: Value, guard: Value) -> Value {
        self.emit(Inst::new(Op::Place, Type::POINTER, [address.raw(), guard.raw(), memory.0]))
    }

    /// A pointer as a host sees it; see [`Op::Element`].
    #[inline]
    pub fn element(&mut self, memory: MemoryId, index: Value) -> Value {
        self.emit(Inst::new(Op::Element, Type::POINTER, [index.raw(), memory.0, 0]))
    }

    /// Reads a value of type `ty`.
    #[inline]
    pub fn load(&mut self, ty: Type, access: Access, pointer: Value) -> Value {
        self.emit(Inst::of(Op::Load, ty, [pointer]).with_mode(access))
    }

    /// Writes a value.
    #[inline]
    pub fn store(&mut self, access: Access, pointer: Value, value: Value) {
        self.emit(Inst::of(Op::Store, Type::VOID, [pointer, value]).with_mode(access));
    }

    /// An atomic operation, which gives the old contents. Only a compare-and-swap has a comparand.
    pub fn atomic(&mut self, mode: impl Into<AtomicMode>, pointer: Value, value: Value, comparand: Value) -> Value {
        self.emit(Inst::of(Op::Atomic, self.ty(value), [pointer, value, comparand]).with_mode(mode.into()))
    }

    /// Atomically replaces the integer behind `pointer` by what `update` makes of it, and gives the old contents.
    pub fn atomic_update(&mut self, ty: Type, pointer: Value, update: impl FnOnce(&mut Self, Value) -> Value) -> Value {
        // A stale first guess only costs a round, so a plain load will do.
        let loaded = self.load(Type::words(ty.bytes() / 4), Access::PLAIN, pointer);
        let guess = self.bitcast(ty, loaded);
        self.update_by_loop(guess, |b, expected| {
            let wanted = update(b, expected);
            b.atomic(AtomicKind::CompareSwap, pointer, wanted, expected)
        })
    }

    /// Repeats `swap`, which gives what a compare-and-swap found, until that is what it expected. Gives the last.
    pub fn update_by_loop(&mut self, guess: Value, swap: impl FnOnce(&mut Self, Value) -> Value) -> Value {
        let [old] = self.repeat([guess], |b, [expected]| {
            let found = swap(b, expected);
            (b.ine(found, expected), [found])
        });
        old
    }

    /// Runs `then` where `condition` holds and `otherwise` elsewhere, and merges what they give.
    pub fn if_else<const N: usize>(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> [Value; N],
        otherwise: impl FnOnce(&mut Self) -> [Value; N],
    ) -> [Value; N] {
        match self.known_truth(condition) {
            Value::TRUE => return then(self),
            Value::FALSE => return otherwise(self),
            _ => {}
        }
        let label = self.begin_if(condition);
        let values = then(self);
        self.break_to(label, &values);
        self.begin_else();
        let values = otherwise(self);
        self.break_to(label, &values);
        self.end();
        std::array::from_fn(|position| self.merged()[position])
    }

    /// Runs `then` where `condition` holds, and gives its value there and zero elsewhere. `ty` may be `void`.
    pub fn guarded(&mut self, condition: Value, ty: Type, then: impl FnOnce(&mut Self) -> Value) -> Value {
        let then = |b: &mut Self| [Some(then(b)).filter(|_| ty != Type::VOID).unwrap_or(Value::NONE)];
        self.if_else(condition, then, |b| [b.zero(ty)])[0]
    }

    /// A loop that runs at least once. `body` gives whether to go round again, and the next values.
    pub fn repeat<const N: usize>(
        &mut self,
        initial: [Value; N],
        body: impl FnOnce(&mut Self, [Value; N]) -> (Value, [Value; N]),
    ) -> [Value; N] {
        let label = self.begin_loop(&initial);
        let params = std::array::from_fn(|position| self.merged()[position]);
        let (again, next) = body(self, params);
        self.begin_if(again);
        self.continue_to(label, &next);
        self.begin_else();
        self.break_to(label, &next);
        self.end();
        self.end();
        std::array::from_fn(|position| self.merged()[position])
    }
}
