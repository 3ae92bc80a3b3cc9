//! Local simplifications. Each looks a fixed distance back, and builds only operations that are simpler.

use super::Builder;
use crate::eval::evaluate;
use crate::{Access, Inst, Op, Relation, Type, Value};

impl Builder {
    /// Gives a value that equals the pure `inst`, unless that is best built as it is.
    #[inline(always)]
    pub(super) fn fold(&mut self, inst: Inst) -> Option<Value> {
        let (a, b) = (inst.arg(0), inst.arg(1));
        if inst.op == Op::Opaque {
            return Some(self.keep(inst));
        }
        if a.is_constant()
            && (inst.op.value_count() == 1 || b.is_constant())
            && let Some(value) = self.fold_constants(inst)
        {
            return Some(value);
        }
        if inst.ty.components() > 1 && !matches!(inst.op, Op::Select | Op::Bitcast) {
            return None;
        }
        match inst.op {
            Op::And | Op::Or | Op::Xor if inst.ty == Type::BOOL => self.fold_logic(inst.op, a, b),
            Op::And | Op::Or | Op::Xor => self.fold_bitwise(inst),
            Op::Not => match self.known(a) {
                settled if settled.is_constant() => Some(self.not(settled)),
                _ => self.operand_of(Op::Not, a).map(|operand| self.known(operand)),
            },
            Op::Select => self.fold_select(inst),
            Op::IAdd | Op::ISub | Op::IMul | Op::UDiv | Op::URem => self.fold_arithmetic(inst),
            Op::Shl | Op::LShr | Op::AShr => self.fold_shift(inst),
            Op::UField | Op::SField => self.fold_field(inst),
            Op::IEq | Op::INe | Op::ULt | Op::ULe | Op::SLt | Op::SLe | Op::Carry => self.fold_test(inst.op, a, b),
            Op::UMin | Op::UMax | Op::SMin | Op::SMax => (a == b).then_some(a),
            Op::Bitcast => self.fold_bitcast(inst),
            Op::Trunc | Op::High | Op::Pack => self.fold_halves(inst),
            Op::HalfFromBits => {
                let word = self.demanded(a, 0xffff);
                self.operand_of(Op::HalfToBits, word).or_else(|| self.with_operand(inst, 0, word))
            }
            Op::HalfToBits => self.operand_of(Op::HalfFromBits, a).map(|word| self.and_with(word, 0xffff)),
            Op::FNeg => self.operand_of(Op::FNeg, a),
            Op::FCompare => match Relation(inst.immediate() as u8) {
                Relation(0) => Some(Value::FALSE),
                Relation::ALWAYS => Some(Value::TRUE),
                _ => None,
            },
            Op::Interpolate => self.interpolation_of([a, b]).map(|own| self.varying(inst.immediate(), own)),
            Op::Extract => {
                let vector = self.inst(a);
                let position = self.bits(b)? as usize;
                (vector.op == Op::Vector).then(|| self.list(&vector).get(position).copied())?
            }
            Op::LaneBit => match self.bits(a) {
                Some(0) => Some(Value::FALSE),
                Some(mask) => (mask == self.ty(a).scalar().ones()).then_some(Value::TRUE),
                None => self.operand_of(Op::Ballot, a).map(|bit| self.known(bit)),
            },
            Op::Place | Op::Through => self.with_operand(inst, 1, self.known_truth(b)),
            _ => None,
        }
    }

    fn fold_constants(&mut self, inst: Inst) -> Option<Value> {
        let mut operands = inst.args.map(u64::from);
        for (operand, value) in operands.iter_mut().zip(inst.values()) {
            *operand = self.bits(value)?;
        }
        if inst.ty.components() > 1 {
            return None;
        }
        let bits = evaluate(&inst, self.ty(inst.arg(0)).scalar(), operands)?;
        Some(self.constant(inst.ty, bits))
    }

    /// Builds `inst` with a simpler operand, if that is not the one that it has.
    #[inline(always)]
    fn with_operand(&mut self, mut inst: Inst, slot: usize, operand: Value) -> Option<Value> {
        let is_new = std::mem::replace(&mut inst.args[slot], operand.raw()) != operand.raw();
        is_new.then(|| self.fold_constants(inst).unwrap_or_else(|| self.number(inst)))
    }

    /// Adds an access, effect or wave operation, or gives a value that stands for it.
    #[inline(always)]
    pub(super) fn emit_impure(&mut self, mut inst: Inst) -> Value {
        if inst.op == Op::Store && inst.access().bytes(Type::I32) < 4 {
            let wanted = (1 << (8 * inst.access().bytes(Type::I32))) - 1;
            inst.args[1] = self.demanded(inst.arg(1), wanted).raw();
        }
        match self.fold_impure(inst) {
            Some(value) => value,
            None if inst.op == Op::Load && inst.access().contains(Access::INVARIANT) => self.number(inst),
            None => self.keep(inst),
        }
    }

    #[inline(always)]
    fn fold_impure(&mut self, inst: Inst) -> Option<Value> {
        let first = inst.arg(0);
        match inst.op {
            Op::Load | Op::Store | Op::Atomic => {
                (self.known(self.inst(first).guard()?) == Value::FALSE).then(|| self.zero(inst.ty))
            }
            Op::Trap | Op::Discard => (self.known(first) == Value::FALSE).then_some(Value::NONE),
            Op::Ballot => (first == Value::FALSE).then(|| self.zero(inst.ty)),
            Op::QuadAny if self.means_real_pixel(first) => Some(Value::TRUE),
            Op::QuadAny if self.inst(first).op == Op::QuadAny => Some(self.known(first)),
            Op::Any | Op::FirstLane | Op::ReadLane | Op::Shuffle | Op::QuadShuffle | Op::QuadAny => {
                first.is_constant().then_some(first)
            }
            _ => None,
        }
    }

    /// Finds the vector whose components these are, in order.
    pub(super) fn fold_vector(&self, ty: Type, components: &[Value]) -> Option<Value> {
        if let [only] = components {
            return Some(*only);
        }
        let whole = self.operand_of(Op::Extract, components[0]).filter(|&whole| self.ty(whole) == ty)?;
        let in_place = |(position, &component): (usize, &Value)| {
            let inst = self.inst(component);
            inst.op == Op::Extract && inst.arg(0) == whole && self.bits(inst.arg(1)) == Some(position as u64)
        };
        components.iter().enumerate().all(in_place).then_some(whole)
    }

    /// The first operand of `value`, if `op` defines it.
    #[inline]
    pub fn operand_of(&self, op: Op, value: Value) -> Option<Value> {
        let inst = self.insts.get(value.raw() as usize)?;
        (inst.op == op).then(|| inst.arg(0))
    }

    /// The first operand of `value` and its constant second, if `op` defines it so.
    #[inline]
    pub fn with_constant(&self, op: Op, value: Value) -> Option<(Value, u64)> {
        let inst = self.insts.get(value.raw() as usize).filter(|inst| inst.op == op)?;
        Some((inst.arg(0), self.bits(inst.arg(1))?))
    }

    #[inline(always)]
    fn fold_arithmetic(&mut self, inst: Inst) -> Option<Value> {
        let (a, b) = (inst.arg(0), inst.arg(1));
        let Some(constant) = self.bits(b) else {
            let sum = self.inst(a);
            return match inst.op {
                Op::ISub if a == b => Some(self.zero(inst.ty)),
                Op::ISub if sum.op == Op::IAdd && sum.arg(0) == b => Some(sum.arg(1)),
                Op::ISub if sum.op == Op::IAdd && sum.arg(1) == b => Some(sum.arg(0)),
                _ => None,
            };
        };
        match (inst.op, constant) {
            (Op::IAdd, 0) => Some(a),
            (Op::IAdd, _) => {
                self.with_constant(Op::IAdd, a).map(|(x, inner)| self.iadd_with(x, inner.wrapping_add(constant)))
            }
            (Op::ISub, _) => Some(self.iadd_with(a, constant.wrapping_neg())),
            (Op::IMul, 0) => Some(b),
            (_, _) if !constant.is_power_of_two() => None,
            (Op::IMul, _) => Some(self.shl_by(a, constant.ilog2())),
            (Op::UDiv, _) => Some(self.lshr_by(a, constant.ilog2())),
            (_, _) => Some(self.and_with(a, constant - 1)),
        }
    }

    #[inline(always)]
    fn fold_bitwise(&mut self, inst: Inst) -> Option<Value> {
        let (a, b) = (inst.arg(0), inst.arg(1));
        let ones = inst.ty.scalar().ones();
        let Some(constant) = self.bits(b) else {
            return (a == b).then(|| if inst.op == Op::Xor { self.zero(inst.ty) } else { a });
        };
        match inst.op {
            Op::And if constant == 0 => Some(b),
            Op::And if constant == ones => Some(a),
            Op::And if inst.ty == Type::I32 => {
                let (mut operand, mut mask) = (self.demanded(a, constant as u32), constant);
                if let Some((inner, inner_mask)) = self.with_constant(Op::And, operand) {
                    (operand, mask) = (inner, mask & inner_mask);
                }
                if let Some(bits) = self.bits(operand) {
                    return Some(self.constant(Type::I32, bits & mask));
                }
                if self.possible_bits(operand) & !(mask as u32) == 0 {
                    return Some(operand);
                }
                let mask = if mask == constant { b } else { self.constant(Type::I32, mask) };
                Some(self.number(Inst::of(Op::And, Type::I32, [operand, mask])))
            }
            Op::Or | Op::Xor if constant == 0 => Some(a),
            Op::Or if constant == ones => Some(b),
            Op::Xor if constant == ones => Some(self.not(a)),
            _ => None,
        }
    }

    #[inline(always)]
    fn fold_shift(&mut self, inst: Inst) -> Option<Value> {
        let a = inst.arg(0);
        let width = inst.ty.scalar().bits();
        let count = self.bits(inst.arg(1)).filter(|&count| count < width.into())? as u32;
        if count == 0 {
            return Some(a);
        }
        if inst.ty == Type::I64 {
            // Compilers extend and scale an index in one shift of a pair whose low word is zero.
            let pair = self.inst(a);
            if inst.op != Op::Shl && pair.op == Op::Pack && pair.arg(0) == Value::ZERO && count <= 32 {
                let extend = if inst.op == Op::AShr { Op::SExt } else { Op::ZExt };
                let wide = self.convert(extend, Type::I64, pair.arg(1));
                return Some(self.shl_by(wide, 32 - count));
            }
        } else if inst.ty == Type::I32 {
            let operand = self.demanded(a, if inst.op == Op::Shl { u32::MAX >> count } else { u32::MAX << count });
            if inst.op == Op::LShr
                && let Some((x, factor)) = self.with_constant(Op::IMul, operand)
                && let Some((_, most)) = self.with_constant(Op::UMin, x)
                && factor.trailing_zeros() >= count
                && (most * factor) >> 32 == 0
            {
                return Some(self.imul_with(x, factor >> count));
            }
            return match (inst.op, self.with_constant(Op::Shl, operand), self.with_constant(Op::LShr, operand)) {
                (Op::LShr, Some((x, inner)), _) if inner == count.into() => {
                    Some(self.and_with(x, (u32::MAX >> count).into()))
                }
                (Op::Shl, _, Some((x, inner))) if inner == count.into() => {
                    Some(self.and_with(x, (u32::MAX << count).into()))
                }
                _ => self.with_operand(inst, 0, operand),
            };
        }
        None
    }

    #[inline(always)]
    fn fold_field(&mut self, inst: Inst) -> Option<Value> {
        let (a, offset, width) = (inst.arg(0), self.bits(inst.arg(1))?, self.bits(inst.arg(2))?);
        let signed = inst.op == Op::SField;
        match offset + width {
            _ if width == 0 => Some(Value::ZERO),
            32 => Some(self.binary(if signed { Op::AShr } else { Op::LShr }, a, inst.arg(1))),
            33.. => None,
            _ if offset == 0 && !signed => Some(self.and_with(a, (1 << width) - 1)),
            _ => self.with_operand(inst, 0, self.demanded(a, ((1 << width) - 1) << offset)),
        }
    }

    fn fold_test(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        if a == b && op != Op::Carry {
            return Some(Value::from_bool(matches!(op, Op::IEq | Op::ULe | Op::SLe)));
        }
        if matches!(op, Op::ULt | Op::ULe)
            && let Some(fits) = self.fold_product_test(op, a, b)
        {
            return Some(fits);
        }
        let constant = self.bits(b)?;
        let choice = self.inst(a);
        if choice.op == Op::Select && choice.arg(1).is_constant() && choice.arg(2).is_constant() {
            let [yes, no] = [1, 2].map(|slot| self.test(op, choice.arg(slot), b));
            return Some(self.select(choice.arg(0), yes, no));
        }
        let largest = if choice.ty == Type::I32 { self.possible_bits(a).into() } else { choice.ty.scalar().ones() };
        match op {
            Op::Carry | Op::ULt if constant == 0 => Some(Value::FALSE),
            Op::ULt | Op::ULe | Op::INe if largest < constant => Some(Value::TRUE),
            Op::IEq if largest < constant => Some(Value::FALSE),
            _ => None,
        }
    }

    /// Asks whether a product of two words fits in one by its high word. NVIDIA's compiler fails on the wide form.
    fn fold_product_test(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let asks_if_fits = b.is_constant();
        let (product, bound) = if asks_if_fits { (a, b) } else { (b, a) };
        let wanted = (1 << 32) - u64::from(asks_if_fits == (op == Op::ULe));
        let product = self.inst(product);
        if product.op != Op::IMul || self.bits(bound) != Some(wanted) {
            return None;
        }
        let word = |slot| self.operand_of(Op::ZExt, product.arg(slot)).filter(|&word| self.ty(word) == Type::I32);
        let high = self.binary(Op::UMulHigh, word(0)?, word(1)?);
        Some(self.test(if asks_if_fits { Op::IEq } else { Op::INe }, high, Value::ZERO))
    }

    #[inline(always)]
    fn fold_bitcast(&mut self, inst: Inst) -> Option<Value> {
        let operand = self.operand_of(Op::Bitcast, inst.arg(0)).unwrap_or(inst.arg(0));
        if self.ty(operand) == inst.ty { Some(operand) } else { self.with_operand(inst, 0, operand) }
    }

    #[inline(always)]
    fn fold_halves(&mut self, inst: Inst) -> Option<Value> {
        let (a, b) = (inst.arg(0), inst.arg(1));
        let source = self.inst(a);
        let extends = |ty| matches!(source.op, Op::ZExt | Op::SExt) && self.ty(source.arg(0)) == ty;
        match inst.op {
            Op::Trunc if extends(inst.ty) || (source.op == Op::Pack && inst.ty == Type::I32) => Some(source.arg(0)),
            Op::High if source.op == Op::Pack => Some(source.arg(1)),
            Op::High if source.op == Op::ZExt => Some(Value::ZERO),
            Op::High if extends(Type::I32) => Some(self.ashr_by(source.arg(0), 31)),
            Op::Pack if b == Value::ZERO => Some(self.convert(Op::ZExt, Type::I64, a)),
            Op::Pack if self.with_constant(Op::AShr, b) == Some((a, 31)) => Some(self.convert(Op::SExt, Type::I64, a)),
            Op::Pack => self.whole_of(a, b),
            _ => None,
        }
    }

    /// The existing `i64` whose words are `low` and `high`, if they were taken from one.
    pub fn whole_of(&self, low: Value, high: Value) -> Option<Value> {
        let whole = self.operand_of(Op::High, high)?;
        (self.operand_of(Op::Trunc, low) == Some(whole)).then_some(whole)
    }
}
