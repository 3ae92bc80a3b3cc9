//! Turns float operations with exact modes into the host's own, with guards and calls where those fall short.
//!
//! [`host`] says what the device's instructions do, [`plan`] picks the cheapest exact form of each operation,
//! [`guarded`] builds the functions that wrap a native instruction, and [`soft`] those that use integers alone.

mod constants;
mod denormals;
mod guarded;
mod host;
mod plan;
mod soft;

use shaderlift_ir::{
    Builder, FloatMode, Format, Helpers, Inst, Lowering, ModeKind, Module, Op, Scalar, Signature, Type, Value,
};
use shaderlift_target::Profile;

use crate::workspace::Workspace;
use crate::{Error, Options};
use host::Hosts;
use plan::{Operation, Planner, Routine};

const WIDTHS: [Scalar; 3] = [Scalar::F16, Scalar::F32, Scalar::F64];

#[derive(Default)]
pub struct Floats {
    routines: Helpers<Routine>,
    exposed: Vec<bool>,
}

impl Floats {
    pub fn run(&mut self, workspace: &mut Workspace, profile: &Profile, options: Options) -> Result<(), Error> {
        if !WIDTHS.iter().any(|&width| workspace.module.uses_scalar(width)) {
            return Ok(());
        }
        let Self { routines, exposed } = self;
        routines.clear();
        workspace.rewrite(
            |source, live, b| {
                let hosts = Hosts::new(source, live, profile, options);
                b.header_mut().float_controls = hosts.controls();
                denormals::find_exposed(source, live, exposed);
                Rewriter { source, exposed, planner: Planner { hosts, routines } }
            },
            |mut rewriter, b| rewriter.planner.build_routines(b),
        );
        workspace.advance();
        Ok(())
    }
}

/// A float whose width the host cannot compute with is held as its bits.
struct Rewriter<'a> {
    source: &'a Module,
    exposed: &'a [bool],
    planner: Planner<'a>,
}

impl Lowering for Rewriter<'_> {
    #[inline]
    fn concerns(&self, inst: &Inst) -> bool {
        let takes_float = matches!(inst.op, Op::FCompare | Op::FToS | Op::FToU | Op::Bitcast | Op::HalfToBits);
        takes_float || inst.ty.scalar().is_float() || self.needs_real_floats(inst)
    }

    #[inline]
    fn lower_type(&self, ty: Type) -> Type {
        if !self.planner.hosts.is_soft(ty.scalar()) {
            return ty;
        }
        Type::vector(Format::of(ty.scalar()).holder().scalar(), ty.components())
    }

    #[inline]
    fn lower_constant(&mut self, b: &mut Builder, constant: Value) -> Value {
        if self.planner.hosts.is_soft(b.ty(constant).scalar()) { to_bits(b, constant) } else { constant }
    }

    #[inline]
    fn lower(&mut self, b: &mut Builder, value: Value, inst: Inst) -> Value {
        let soft_halves = self.planner.hosts.is_soft(Scalar::F16);
        match inst.op {
            op if op.info().mode == ModeKind::Float || matches!(op, Op::FNeg | Op::FAbs) => {
                self.by_component(b, value, inst)
            }
            Op::HalfFromBits if soft_halves => b.and_with(inst.arg(0), 0xffff),
            Op::HalfToBits if soft_halves => inst.arg(0),
            Op::Bitcast
                if inst.ty == Type::F32
                    && is_loaded_component(b, inst.arg(0))
                    && !self.planner.hosts.is_soft(Scalar::F32) =>
            {
                // One cast of what was loaded serves all its components.
                let part = b.inst(inst.arg(0));
                let floats = b.bitcast(Type::vector(Scalar::F32, b.ty(part.arg(0)).components()), part.arg(0));
                b.emit(Inst::of(Op::Extract, Type::F32, [floats, part.arg(1)]))
            }
            Op::Bitcast => {
                let is_halves = |ty: Type| soft_halves && ty.scalar() == Scalar::F16;
                let from = self.source.ty(self.source.inst(value).arg(0));
                let bits = if is_halves(from) { packed_halves(b, inst.arg(0)) } else { inst.arg(0) };
                if is_halves(inst.ty) { spread_halves(b, bits) } else { b.bitcast(self.lower_type(inst.ty), bits) }
            }
            Op::Atomic if self.planner.hosts.is_soft(inst.ty.scalar()) => {
                let operand = to_float(b, inst.ty.scalar(), inst.arg(1));
                let old = b.atomic(inst.atomic(), inst.arg(0), operand, Value::NONE);
                to_bits(b, old)
            }
            _ if self.needs_real_floats(&self.source.inst(value)) => {
                let mut types = self.source.inst(value).values().map(|operand| self.source.ty(operand));
                let real = inst.map_values(|operand| b.bitcast(types.next().unwrap_or(Type::VOID), operand));
                let result = b.emit(real);
                b.bitcast(self.lower_type(inst.ty), result)
            }
            _ => b.emit(Inst { ty: self.lower_type(inst.ty), ..inst }),
        }
    }
}

impl Rewriter<'_> {
    /// Whether `f32`s are held as bits, but an instruction of the source exchanges them with images or other stages.
    #[inline]
    fn needs_real_floats(&self, inst: &Inst) -> bool {
        self.planner.hosts.is_soft(Scalar::F32)
            && match inst.op {
                Op::With | Op::ImageRead | Op::ImageWrite => true,
                Op::Input | Op::Varying | Op::Weight | Op::Interpolate | Op::Spread => true,
                Op::Store => self.source.output_at(inst.arg(0)).is_some(),
                _ => false,
            }
    }

    fn by_component(&mut self, b: &mut Builder, value: Value, inst: Inst) -> Value {
        if inst.ty.components() == 1 {
            return self.scalar(b, value, inst);
        }
        if inst.float_mode().contains(FloatMode::NATIVE)
            && inst.op.info().signature == Signature::Float
            && !self.planner.hosts.is_soft(inst.ty.scalar())
        {
            return b.emit(inst);
        }
        let mut components = [Value::NONE; Type::MAX_COMPONENTS as usize];
        for position in 0..inst.ty.components() {
            let part = inst.map_values(|operand| b.component(operand, position));
            components[position as usize] = self.scalar(b, value, part);
        }
        b.vector(&components[..inst.ty.components() as usize])
    }

    fn scalar(&mut self, b: &mut Builder, value: Value, inst: Inst) -> Value {
        let (hosts, original) = (&self.planner.hosts, &self.source.inst(value));
        let (from, to, mode) = (self.source.ty(original.arg(0)).scalar(), inst.ty.scalar(), inst.float_mode());
        let is_soft = hosts.is_soft(to);
        let signs_as_bits =
            || hosts.of(to).signs_as_bits || (hosts.of(to).signs_may_flush && self.exposed[value.index()]);
        let result = match inst.op {
            Op::FNeg if signs_as_bits() => {
                let bits = to_bits(b, inst.arg(0));
                b.xor_with(bits, Format::of(to).sign())
            }
            Op::FAbs if signs_as_bits() => {
                let bits = to_bits(b, inst.arg(0));
                b.and_with(bits, Format::of(to).magnitude())
            }
            Op::FNeg | Op::FAbs => b.unary(inst.op, inst.arg(0)),
            _ if mode.contains(FloatMode::NATIVE) && !is_soft && !hosts.is_soft(from) => {
                b.emit(Inst { ty: Type::of(to), ..inst })
            }
            op => {
                let relation = if op == Op::FCompare { inst.immediate() as u8 } else { 0 };
                let operation = Operation { op, from, to, mode: hosts.honoured(mode), relation };
                // Where the host needs no help, it is not worth finding out.
                let operands = [0, 1, 2].map(|slot| inst.arg(slot));
                let is_safe = from.is_float() && hosts.of(from).reads_exactly(op, mode);
                let suspects = match is_safe && !constants::may_be_dropped(b, operation, operands) {
                    true => u8::MAX,
                    false => denormals::suspects(self.source, original, operation.float_operands()),
                };
                self.planner.exact(b, operation, operands, suspects)
            }
        };
        match to.is_float() {
            true if is_soft => to_bits(b, result),
            true => to_float(b, to, result),
            false => result,
        }
    }
}

fn is_loaded_component(module: &Builder, word: Value) -> bool {
    module.operand_of(Op::Extract, word).is_some_and(|vector| module.inst(vector).op == Op::Load)
}

/// The bits of a float, in its format's holder. Anything else is left as it is.
fn to_bits(b: &mut Builder, value: Value) -> Value {
    match b.ty(value) {
        Type::F16 => b.convert(Op::HalfToBits, Type::I32, value),
        Type::F32 => b.bitcast(Type::I32, value),
        Type::F64 => b.bitcast(Type::I64, value),
        _ => value,
    }
}

/// A float, given itself or its bits.
fn to_float(b: &mut Builder, width: Scalar, value: Value) -> Value {
    match (width, b.ty(value)) {
        (Scalar::F16, Type::I32) => b.convert(Op::HalfFromBits, Type::F16, value),
        _ => b.bitcast(Type::of(width), value),
    }
}

/// The bits of `f16`s that have a word each, with no gaps between them.
fn packed_halves(b: &mut Builder, halves: Value) -> Value {
    let count = b.ty(halves).components();
    if count % 2 == 1 {
        return b.convert(Op::Trunc, Type::vector(Scalar::I16, count), halves);
    }
    let mut words = [Value::NONE; Type::MAX_COMPONENTS as usize];
    for word in 0..count / 2 {
        let (low, high) = (b.component(halves, 2 * word), b.component(halves, 2 * word + 1));
        let high = b.shl_by(high, 16);
        words[word as usize] = b.or(low, high);
    }
    b.vector(&words[..count as usize / 2])
}

/// The inverse of [`packed_halves`], from bits of any type.
fn spread_halves(b: &mut Builder, bits: Value) -> Value {
    let count = b.ty(bits).bytes() / 2;
    if count % 2 == 1 {
        let halves = b.bitcast(Type::vector(Scalar::I16, count), bits);
        return b.convert(Op::ZExt, Type::words(count), halves);
    }
    let words = b.bitcast(Type::words(count / 2), bits);
    let mut halves = [Value::NONE; Type::MAX_COMPONENTS as usize];
    for half in 0..count {
        let word = b.component(words, half / 2);
        halves[half as usize] = b.field(Op::UField, word, half % 2 * 16, 16);
    }
    b.vector(&halves[..count as usize])
}
