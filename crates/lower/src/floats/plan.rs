//! Picks the cheapest exact form of an operation: a native instruction, a guarded one, or a soft routine.

use shaderlift_ir::{
    Builder, Class, FloatMode, Format, Helpers, Input, Inst, Op, Relation, Rounding, Scalar, Type, Value,
};
use shaderlift_target::DenormalHandling;

use super::constants::{
    choices, ignores_denormals, is_bounded_above, is_large, is_negative, is_tiny, known_power, may_be_dropped,
    stays_normal,
};
use super::denormals::flush;
use super::host::Hosts;
use super::{to_bits, to_float};

/// A float operation on scalars.
#[derive(Clone, Copy, PartialEq)]
pub struct Operation {
    pub op: Op,
    /// The type of the first operand.
    pub from: Scalar,
    pub to: Scalar,
    pub mode: FloatMode,
    pub relation: u8,
}

/// A shared function. Floats go in and out as their bits, which no driver may flush or fold on the way.
#[derive(Clone, Copy, PartialEq)]
pub enum Routine {
    /// An operation built on native ones, and one bit for each operand that the host might wrongly flush.
    Guarded(Operation, u8),
    /// An operation built on integers.
    Soft(Operation),
    /// Makes a float of a sign, an exponent and a significand.
    Round(Scalar, FloatMode),
    /// Takes the operands and the result of an operation, and gives the guest's NaN in place of any other.
    ChooseNan { from: Scalar, to: Scalar, operands: usize },
}

/// Each operand is a float or its bits. Those that the operation does not have are arbitrary.
pub type Operands = [Value; 3];

pub struct Planner<'a> {
    pub hosts: Hosts,
    pub routines: &'a mut Helpers<Routine>,
}

/// The type in which a routine takes or gives a scalar.
pub fn passed_as(scalar: Scalar) -> Type {
    match scalar {
        Scalar::Bool => Type::BOOL,
        Scalar::I64 | Scalar::F64 => Type::I64,
        _ => Type::I32,
    }
}

/// The bits of a float, where a driver cannot see how it was made. One NaN becomes another.
fn hidden(b: &mut Builder, width: Scalar, x: Value) -> Value {
    let bits = to_bits(b, x);
    b.binary_with(Op::UMin, bits, width.ones() - 1)
}

impl Operation {
    /// The number of operands that are floats. They come first.
    pub fn float_operands(self) -> usize {
        match self.op {
            Op::SToF | Op::UToF => 0,
            Op::FScale => 1,
            op => op.value_count(),
        }
    }

    pub fn is_approximate(self) -> bool {
        self.op.class() == Class::Approximate
    }

    pub fn flushes_inputs(self) -> bool {
        self.mode.contains(FloatMode::FLUSH_INPUTS)
    }

    pub fn flushes_outputs(self) -> bool {
        self.mode.contains(FloatMode::FLUSH_OUTPUTS)
    }

    pub fn is_directed(self) -> bool {
        self.mode.rounding() != Rounding::Nearest
    }

    fn can_underflow(self) -> bool {
        match self.op {
            Op::FConvert => self.to < self.from,
            op => !matches!(op, Op::FSqrt | Op::FInverseSqrt | Op::FLog2),
        }
    }

    /// The same operation without the parts of its mode that cannot matter, so that more uses share a routine.
    fn plainest(self) -> Self {
        let rounds = match self.op {
            Op::FMin | Op::FMax | Op::FCompare | Op::FToS | Op::FToU => false,
            Op::FConvert => self.to < self.from,
            Op::SToF | Op::UToF => self.from.bits() > Format::of(self.to).fraction_bits,
            _ => !self.is_approximate(),
        };
        let mode = if rounds { self.mode } else { self.mode.rounded(Rounding::Nearest) };
        let mode = match self.op {
            // Flushing keeps order, so it makes no difference on which side of a choice it happens.
            Op::FMin | Op::FMax if mode != FloatMode::IEEE => FloatMode::FLUSH,
            // These cannot tell a denormal from zero, and flushing is less work.
            Op::FToS | Op::FToU | Op::SToF | Op::UToF => mode | FloatMode::FLUSH,
            _ => mode,
        };
        Self { mode, ..self }
    }
}

impl Planner<'_> {
    /// Builds an operation. `suspects` has one bit for each operand that may be denormal.
    pub fn exact(&mut self, b: &mut Builder, operation: Operation, operands: Operands, suspects: u8) -> Value {
        let count = operation.float_operands();
        let result = self.number(b, operation.plainest(), operands, suspects & ((1 << count) - 1));
        if !self.hosts.nan_bits || count == 0 || !operation.to.is_float() {
            return result;
        }
        let mut arguments = [result; 4];
        arguments[..count].copy_from_slice(&operands[..count]);
        let routine = Routine::ChooseNan { from: operation.from, to: operation.to, operands: count };
        self.call(b, routine, passed_as(operation.to), &arguments[..=count])
    }

    /// As [`exact`](Self::exact), but any NaN will do.
    fn number(&mut self, b: &mut Builder, operation: Operation, mut operands: Operands, suspects: u8) -> Value {
        let Operation { op, from, to, .. } = operation;
        if from.is_int() && from.bits() < 32 {
            operands[0] = b.convert(if op == Op::SToF { Op::SExt } else { Op::ZExt }, Type::I32, operands[0]);
        }
        if op == Op::FScale
            && let Some(power) = known_power(b, Format::of(from), operands[1])
        {
            return self.number(b, Operation { op: Op::FMul, ..operation }, [operands[0], power, power], suspects);
        }
        let lacks_int64 = !self.hosts.has_int64 && (from == Scalar::I64 || to == Scalar::I64);
        let is_native = !self.hosts.is_soft(from) && !self.hosts.is_soft(to) && !lacks_int64;
        let native = is_native.then(|| self.on_host(b, operation, operands, suspects)).flatten();
        let result = native.unwrap_or_else(|| self.call_soft(b, operation, operands));
        if to.is_int() && to.bits() < 32 { b.convert(Op::Trunc, Type::of(to), result) } else { result }
    }

    /// Builds an operation from the host's floats, if they are of any use for it.
    fn on_host(&mut self, b: &mut Builder, operation: Operation, operands: Operands, suspects: u8) -> Option<Value> {
        let Operation { op, from, to, mode, .. } = operation;
        let towards_zero = mode.rounding() == Rounding::Zero;
        // Drivers take two steps from 64 bits to `f16`, and so round twice.
        if from.bits() == 64 && to == Scalar::F16 && !self.hosts.fast_math {
            return None;
        }
        // A driver that flushes in hardware alone would work the result out as if it did not.
        let is_foreseeable = |&x: &Value| choices(b, x).iter().all(|choice| choice.is_some());
        let is_arithmetic = matches!(op, Op::FAdd | Op::FSub | Op::FMul | Op::Fma | Op::FConvert);
        if ((is_arithmetic && operation.flushes_outputs()) || (operation.is_approximate() && mode != FloatMode::IEEE))
            && operands[..op.value_count()].iter().all(is_foreseeable)
        {
            return None;
        }
        match op {
            Op::FToS | Op::FToU => Some(self.saturating(b, operation, operands[0])),
            // NVIDIA's compiler converts the narrow number instead, with its sign.
            Op::UToF if matches!(b.inst(operands[0]).op, Op::SField | Op::SExt | Op::AShr) => None,
            Op::SToF | Op::UToF => (!operation.is_directed()).then(|| self.native(b, operation, operands)),
            Op::FRound if self.hosts.of(from).faulty_integer_rounding => None,
            // Lavapipe gets these wrong above 2²⁴, and doing without them costs little.
            Op::FRound
                if from == Scalar::F64 && (!operation.is_directed() || towards_zero) && !self.hosts.fast_math =>
            {
                None
            }
            Op::FRound if !operation.is_directed() || towards_zero => Some(self.native(b, operation, operands)),
            Op::FCompare if ignores_denormals(b, operation, operands) => Some(self.native(b, operation, operands)),
            Op::FCompare if operation.flushes_inputs() && operands[..2].iter().any(|&x| is_tiny(b, from, x)) => {
                Some(self.compare_flushed_with_zero(b, operation, operands))
            }
            Op::FRound | Op::FCompare => {
                let (operands, at_risk) = self.prepare(b, operation, operands, suspects);
                (at_risk == 0).then(|| self.native(b, operation, operands))
            }
            Op::FMin | Op::FMax => self.extreme(b, operation, operands, suspects),
            // A denormal of the wider format is far too small for the narrower.
            Op::FConvert if to < from && towards_zero => Some(self.native_or_guarded(b, operation, operands, 0, false)),
            _ if operation.is_directed() => None,
            Op::FConvert if to < from => {
                Some(self.native_or_guarded(b, operation, operands, 0, self.writes_exactly(operation)))
            }
            Op::FAdd | Op::FSub if operands[..2].iter().any(|&term| is_large(b, from, term)) => {
                Some(self.native(b, operation, operands))
            }
            Op::Fma if !self.hosts.of(from).fuses_fma => {
                // The error of an `f16` product is nearly always too small for an `f16`.
                (from != Scalar::F16).then(|| self.native_or_guarded(b, operation, operands, 0, false))
            }
            Op::FScale => {
                let host = self.hosts.of(from);
                let fits = host.reads_exactly(op, mode) && host.writes_exactly(op, mode);
                fits.then(|| self.native_or_guarded(b, operation, operands, 0, false))
            }
            _ => {
                let is_one_instruction = !operation.is_approximate() || self.hosts.is_accurate(op, from);
                if !is_one_instruction && !self.can_refine(operation) {
                    return None;
                }
                let (operands, at_risk) = self.prepare(b, operation, operands, suspects);
                let is_exact = is_one_instruction
                    && at_risk == 0
                    && (self.writes_exactly(operation) || stays_normal(b, operation, operands));
                Some(self.native_or_guarded(b, operation, operands, at_risk, is_exact))
            }
        }
    }

    /// A minimum or maximum.
    fn extreme(&mut self, b: &mut Builder, operation: Operation, operands: Operands, suspects: u8) -> Option<Value> {
        let (format, orders_zeros) = (Format::of(operation.from), self.hosts.of(operation.from).orders_zeros);
        let (mut operands, at_risk) = self.prepare(b, operation, operands, suspects);
        // Mesa chooses between converted integers before it converts them, and −0 is no integer.
        if at_risk != 0 || operands[..2].iter().any(|&x| choices(b, x).contains(&Some(format.sign()))) {
            return None;
        }
        let bound = operands[..2].iter().find_map(|&x| b.bits(x));
        if operation.op == Op::FMax && bound.is_some() && !self.hosts.fast_math {
            // NVIDIA's compiler makes one clamp of the two, which sends a NaN to the lower bound.
            for operand in &mut operands[..2] {
                if is_bounded_above(b, *operand) {
                    *operand = hidden(b, format.scalar, *operand);
                }
            }
            if bound == Some(0) && !orders_zeros {
                let chosen = self.native(b, operation, operands);
                let bits = to_bits(b, chosen);
                let (is_negative, zero) = (b.ieq_with(bits, format.sign()), b.zero(format.holder()));
                return Some(b.select(is_negative, zero, bits));
            }
        }
        let ordered = orders_zeros || bound.is_some_and(|bits| bits & format.magnitude() != 0);
        Some(self.native_or_guarded(b, operation, operands, 0, ordered))
    }

    /// Whether the host does with a tiny result what the operation does.
    pub fn writes_exactly(&self, operation: Operation) -> bool {
        !operation.can_underflow() || self.hosts.of(operation.to).writes_exactly(operation.op, operation.mode)
    }

    /// Flushes the operands that the host might wrongly keep, and says which it might wrongly flush.
    fn prepare(
        &mut self,
        b: &mut Builder,
        operation: Operation,
        mut operands: Operands,
        suspects: u8,
    ) -> (Operands, u8) {
        let (host, format) = (self.hosts.of(operation.from), Format::of(operation.from));
        let handling = host.denormals_in(operation.op);
        if !operation.flushes_inputs() {
            return (operands, if handling == DenormalHandling::Kept { 0 } else { suspects });
        }
        // A driver that flushes in hardware alone still simplifies as if it did not.
        let host_flushes = handling == DenormalHandling::Flushed && !may_be_dropped(b, operation, operands);
        for (slot, operand) in operands.iter_mut().enumerate() {
            let needs_it =
                choices(b, *operand).iter().any(|choice| choice.map_or(!host_flushes, |bits| format.is_denormal(bits)));
            if suspects >> slot & 1 != 0 && needs_it {
                let bits = to_bits(b, *operand);
                *operand = flush(b, format, bits);
            }
        }
        (operands, 0)
    }

    fn native_or_guarded(
        &mut self,
        b: &mut Builder,
        operation: Operation,
        operands: Operands,
        at_risk: u8,
        is_exact: bool,
    ) -> Value {
        if is_exact {
            return self.native(b, operation, operands);
        }
        let arguments = &operands[..operation.op.value_count()];
        self.call(b, Routine::Guarded(operation, at_risk), passed_as(operation.to), arguments)
    }

    /// The host's own instruction.
    pub fn native(&self, b: &mut Builder, operation: Operation, operands: Operands) -> Value {
        let Operation { op, from, to, mode, relation } = operation;
        if op == Op::FCompare {
            let [x, y] = [operands[0], operands[1]].map(|operand| to_float(b, from, operand));
            return self.compare(b, Relation(relation), x, y);
        }
        let (mut args, mut op) = ([0; 3], op);
        for slot in 0..op.value_count() {
            args[slot] = if from.is_float() { to_float(b, from, operands[slot]) } else { operands[slot] }.raw();
        }
        // An `f32` sum with a negated term is a difference, which is one instruction less.
        let negated = |slot: usize| Some((slot, b.operand_of(Op::FNeg, operands[slot])?));
        if op == Op::FAdd
            && from == Scalar::F32
            && let Some((slot, term)) = negated(1).or_else(|| negated(0))
        {
            (op, args) = (Op::FSub, [args[1 - slot], term.raw(), 0]);
        }
        let rounding = if op == Op::FRound { mode.rounding() } else { Rounding::Nearest };
        let result =
            b.emit(Inst::new(op, Type::of(to), args).with_mode(self.hosts.native_mode(from, to).rounded(rounding)));
        // NVIDIA's compiler drops a narrowing that is widened again, and the clamp of an approximate `f16`.
        let narrows = (op == Op::FConvert && to <= from) || (operation.is_approximate() && to == Scalar::F16);
        if narrows && !self.hosts.fast_math { hidden(b, to, result) } else { result }
    }

    /// Converts to an integer, which SPIR-V leaves undefined for a NaN or a number out of range.
    fn saturating(&self, b: &mut Builder, operation: Operation, operand: Value) -> Value {
        let (format, ty) = (Format::of(operation.from), passed_as(operation.to));
        let signed = operation.op == Op::FToS;
        let x = to_float(b, format.scalar, operand);
        let limit = format.power_of_two(((operation.to.bits() - u32::from(signed)) as i32).min(format.bias() + 1));
        let largest = operation.to.ones() >> u32::from(signed);
        let [zero, least, largest] = [0, !largest, largest].map(|bits| b.constant(ty, bits));

        let inside = self.native(b, Operation { to: ty.scalar(), ..operation }, [x; 3]);
        // A pixel's position is a small positive number.
        if ty.scalar() == operation.to && [Input::PixelX, Input::PixelY].iter().any(|&axis| b.inst(x).is_input(axis)) {
            return inside;
        }
        let mut result = if signed { inside } else { zero };
        let mut choose = |relation, bound, chosen| {
            let condition = self.compare_with(b, relation, x, bound);
            result = b.select(condition, chosen, result);
        };
        if signed {
            choose(Relation::LESS | Relation::EQUAL, format.sign() | limit, least);
            choose(Relation::UNORDERED, 0, zero);
        } else {
            choose(Relation::GREATER, 0, inside);
        }
        choose(Relation::GREATER | Relation::EQUAL, limit, largest);
        result
    }

    /// Compares with the least normal number instead, which comes out the same whatever the host does.
    fn compare_flushed_with_zero(&self, b: &mut Builder, comparison: Operation, [x, y, _]: Operands) -> Value {
        let (format, relation) = (Format::of(comparison.from), Relation(comparison.relation));
        let mut sides = [Relation::LESS, Relation::GREATER].map(|side| relation.contains(side));
        let mut x = x;
        if !is_tiny(b, comparison.from, y) {
            (x, sides) = (y, [sides[1], sides[0]]);
        }
        let x = to_float(b, comparison.from, x);
        // With equality, the relation is the complement of a test for the sides that it lacks.
        let has_equal = relation.contains(Relation::EQUAL);
        let (x, beyond, bound) = match sides.map(|side| side != has_equal) {
            [true, false] => (x, Relation::LESS, format.sign() | format.least_normal()),
            [false, true] => (x, Relation::GREATER, format.least_normal()),
            _ => (b.unary(Op::FAbs, x), Relation::GREATER, format.least_normal()),
        };
        let ordered =
            if has_equal { (Relation::LESS | Relation::GREATER).without(beyond) } else { beyond | Relation::EQUAL };
        self.compare_with(b, Relation(ordered.0 | relation.0 & Relation::UNORDERED.0), x, bound)
    }

    /// A native comparison of a float with the constant that has `bits`.
    pub fn compare_with(&self, b: &mut Builder, relation: Relation, x: Value, bits: u64) -> Value {
        let ty = b.ty(x);
        let bound = if relation == Relation::UNORDERED { x } else { b.constant(ty, bits) };
        self.compare(b, relation, x, bound)
    }

    fn compare(&self, b: &mut Builder, relation: Relation, x: Value, y: Value) -> Value {
        let width = b.ty(x).scalar();
        let mode = self.hosts.native_mode(width, Scalar::Bool);
        // NVIDIA's compiler takes a magnitude to be above any negative number, even if it is a NaN.
        for (size, bound, above) in [(x, y, Relation::GREATER), (y, x, Relation::LESS)] {
            if let Some(number) = b.operand_of(Op::FAbs, size)
                && is_negative(b, width, bound)
            {
                let if_number =
                    if relation.contains(above) { Relation::ALWAYS.without(Relation::UNORDERED).0 } else { 0 };
                return b.float_test(Relation(if_number | relation.0 & Relation::UNORDERED.0), mode, number, number);
            }
        }
        b.float_test(relation, mode, x, y)
    }

    pub fn call_soft(&mut self, b: &mut Builder, operation: Operation, operands: Operands) -> Value {
        self.call(b, Routine::Soft(operation), passed_as(operation.to), &operands[..operation.op.value_count()])
    }

    pub fn call(&mut self, b: &mut Builder, routine: Routine, result: Type, arguments: &[Value]) -> Value {
        let function = self.routines.function(b, routine, result, true);
        // The others are small or few. NVIDIA's driver gets a call that gives a `bool` wrong.
        if matches!(routine, Routine::Soft(Operation { op: Op::FAdd | Op::FSub | Op::FMul | Op::Fma, .. })) {
            b.outline(function);
        }
        let mut bits = [Value::NONE; 4];
        for (bits, &argument) in bits.iter_mut().zip(arguments) {
            *bits = to_bits(b, argument);
        }
        b.call(function, &bits[..arguments.len()])
    }

    /// Builds the routines that have been called, and those that they call.
    pub fn build_routines(&mut self, b: &mut Builder) {
        let operands = |b: &mut Builder, operation: Operation| {
            std::array::from_fn(|slot| match slot {
                _ if slot >= operation.op.value_count() => Value::NONE,
                1 if operation.op == Op::FScale => b.argument(Type::I32),
                _ => b.argument(passed_as(operation.from)),
            })
        };
        while let Some(routine) = self.routines.begin_next(b) {
            let result = match routine {
                Routine::Guarded(operation, at_risk) => {
                    let operands = operands(b, operation);
                    self.guarded(b, operation, operands, at_risk)
                }
                Routine::Soft(operation) => {
                    let operands = operands(b, operation);
                    self.soft(b, operation, operands)
                }
                Routine::Round(width, mode) => super::soft::round(b, Format::of(width), mode),
                Routine::ChooseNan { from, to, operands } => {
                    super::soft::choose_nan(b, Format::of(from), Format::of(to), operands)
                }
            };
            b.return_value(result);
            b.end();
        }
    }
}
