//! Spells each operation that is neither control flow nor an access.

use std::f64::consts::TAU;

use shaderlift_ir::eval::evaluate;
use shaderlift_ir::{FloatMode, FunctionId, Input, Inst, ModeKind, Op, Relation, Rounding, Scalar, Type, Value};
use shaderlift_target::Version;

use crate::globals::Key;
use crate::grammar::{Glsl, Opcode, Scope};
use crate::{Emitter, Id, plain_condition};

/// An operation that is one instruction with the same operands.
#[derive(Clone, Copy)]
enum Spelling {
    Core(Opcode),
    Extended(Glsl),
    Other,
}

const fn spelling(op: Op) -> Spelling {
    use Spelling::{Core, Extended};
    match op {
        Op::Bitcast => Core(Opcode::Bitcast),
        Op::IAdd => Core(Opcode::IAdd),
        Op::ISub => Core(Opcode::ISub),
        Op::IMul => Core(Opcode::IMul),
        Op::UDiv => Core(Opcode::UDiv),
        Op::URem => Core(Opcode::UMod),
        Op::UMin => Extended(Glsl::UMin),
        Op::UMax => Extended(Glsl::UMax),
        Op::SMin => Extended(Glsl::SMin),
        Op::SMax => Extended(Glsl::SMax),
        Op::Shl => Core(Opcode::ShiftLeftLogical),
        Op::LShr => Core(Opcode::ShiftRightLogical),
        Op::AShr => Core(Opcode::ShiftRightArithmetic),
        Op::BitCount => Core(Opcode::BitCount),
        Op::BitReverse => Core(Opcode::BitReverse),
        Op::LowestBit => Extended(Glsl::FindILsb),
        Op::HighestBit => Extended(Glsl::FindUMsb),
        Op::IEq => Core(Opcode::IEqual),
        Op::INe => Core(Opcode::INotEqual),
        Op::ULt => Core(Opcode::ULessThan),
        Op::ULe => Core(Opcode::ULessThanEqual),
        Op::SLt => Core(Opcode::SLessThan),
        Op::SLe => Core(Opcode::SLessThanEqual),
        Op::ZExt | Op::Trunc => Core(Opcode::UConvert),
        Op::SExt => Core(Opcode::SConvert),
        Op::Spread => Core(Opcode::Fwidth),
        Op::FNeg => Core(Opcode::FNegate),
        Op::FAbs => Extended(Glsl::FAbs),
        _ => Spelling::Other,
    }
}

/// A table, because a jump for each instruction would often be mispredicted.
static SPELLINGS: [Spelling; Op::ALL.len()] = {
    let mut table = [Spelling::Other; Op::ALL.len()];
    let mut position = 0;
    while position < table.len() {
        table[position] = spelling(Op::ALL[position]);
        position += 1;
    }
    table
};

impl Emitter<'_> {
    /// Writes an instruction, and gives the id of its result.
    #[inline]
    pub(crate) fn operation(&mut self, inst: &Inst) -> Id {
        match SPELLINGS[inst.op as usize] {
            Spelling::Core(opcode) => self.core(opcode, inst),
            Spelling::Extended(number) => self.extended(number, inst),
            Spelling::Other => self.other(inst),
        }
    }

    #[inline]
    fn core(&mut self, opcode: Opcode, inst: &Inst) -> Id {
        let a = self.id(inst.arg(0));
        if inst.op.value_count() == 1 {
            return self.result(opcode, inst.ty, [a]);
        }
        let b = self.id(inst.arg(1));
        if inst.op.value_count() == 2 {
            return self.result(opcode, inst.ty, [a, b]);
        }
        let c = self.id(inst.arg(2));
        self.result(opcode, inst.ty, [a, b, c])
    }

    fn extended(&mut self, number: Glsl, inst: &Inst) -> Id {
        let (set, ty, id) = (self.glsl(), self.globals.ty(inst.ty), self.globals.new_id());
        let start = self.code.begin(Opcode::ExtInst, [ty, id, set, number as u32]);
        for value in inst.values() {
            let operand = self.id(value);
            self.code.push(operand);
        }
        self.code.end(start);
        id
    }

    pub(crate) fn glsl(&mut self) -> Id {
        self.globals.once(Key::GlslInstructions, |globals| globals.new_id())
    }

    fn operands<const N: usize>(&mut self, inst: &Inst) -> [Id; N] {
        std::array::from_fn(|slot| self.id(inst.arg(slot)))
    }

    pub(crate) fn is_constant_vector(&self, vector: &Inst) -> bool {
        self.module.list(vector).iter().all(|component| component.is_constant())
    }

    fn other(&mut self, inst: &Inst) -> Id {
        let ty = inst.ty;
        let by_type = |logical, bitwise| if ty.scalar() == Scalar::Bool { logical } else { bitwise };
        match inst.op {
            Op::And => self.core(by_type(Opcode::LogicalAnd, Opcode::BitwiseAnd), inst),
            Op::Or => self.core(by_type(Opcode::LogicalOr, Opcode::BitwiseOr), inst),
            Op::Xor => self.core(by_type(Opcode::LogicalNotEqual, Opcode::BitwiseXor), inst),
            Op::Not => self.core(by_type(Opcode::LogicalNot, Opcode::Not), inst),
            Op::Select => self.select(inst),

            Op::Opaque => self.id(inst.arg(0)),
            Op::Specialized => self.globals.specialized(inst.immediate()),
            Op::Input => self.input(Input::ALL[inst.immediate() as usize]),
            Op::Varying | Op::Weight => self.varying(inst),
            Op::Discard => self.discard(inst.arg(0)),
            Op::MeshSize => self.mesh_size(inst),
            Op::Vector if self.is_constant_vector(inst) => {
                self.globals.constant_vector(self.module, ty, self.module.list(inst))
            }
            Op::Vector => self.listed_result(Opcode::CompositeConstruct, ty, None, self.module.list(inst)),
            Op::Extract | Op::Insert => self.component(inst),
            Op::Call => {
                let function = self.function_id(FunctionId(inst.immediate()));
                self.listed_result(Opcode::FunctionCall, ty, Some(function), self.module.list(inst))
            }
            Op::UMulHigh => self.high_product(Opcode::UMulExtended, inst),
            Op::SMulHigh => self.high_product(Opcode::SMulExtended, inst),
            Op::Carry => {
                let [a, b] = self.operands(inst);
                let sum = self.result(Opcode::IAdd, self.module.ty(inst.arg(0)), [a, b]);
                self.result(Opcode::ULessThan, ty, [sum, a])
            }
            Op::UField | Op::SField if ty != Type::I32 => self.globals.refuse("it works on a vector"),
            Op::UField => self.core(Opcode::BitFieldUExtract, inst),
            Op::SField => self.core(Opcode::BitFieldSExtract, inst),
            Op::High => self.half_of(inst, Type::words(2), 1),
            Op::HalfFromBits => self.half_of(inst, Type::vector(Scalar::F16, 2), 0),
            Op::Pack => {
                let words = self.operands(inst);
                self.joined(ty, Type::words(2), words)
            }
            Op::HalfToBits => {
                let halves = [self.id(inst.arg(0)), self.globals.literal(Type::F16, 0)];
                self.joined(ty, Type::vector(Scalar::F16, 2), halves)
            }
            // The access that uses a pointer decides its type.
            Op::Element | Op::With => 0,
            Op::ImageRead | Op::ImageWrite | Op::ImageAtomic => self.image_operation(inst),
            Op::Length => self.length(inst),
            Op::Load => self.load(inst),
            Op::Store => self.store(inst),
            Op::Atomic => self.atomic(inst),
            Op::Fence | Op::Release | Op::Barrier | Op::WaveBarrier => self.barrier(inst.op),
            Op::Ballot | Op::Any | Op::ReadLane | Op::Shuffle => self.wave(inst),
            Op::QuadShuffle => self.quad_shuffle(inst),
            op if op.info().mode == ModeKind::Float && inst.float_mode().contains(FloatMode::NATIVE) => {
                self.float(inst)
            }
            _ => self.globals.refuse("it has not been lowered"),
        }
    }

    fn select(&mut self, inst: &Inst) -> Id {
        let (condition, swapped) = plain_condition(self.module, inst.arg(0));
        let [yes, no] = (if swapped { [2, 1] } else { [1, 2] }).map(|slot| self.id(inst.arg(slot)));
        let components = inst.ty.components();
        let condition = if components > 1 && self.version < Version(1, 4) && self.module.ty(condition) == Type::BOOL {
            let copies = &[condition; Type::MAX_COMPONENTS as usize][..components as usize];
            self.listed_result(Opcode::CompositeConstruct, Type::vector(Scalar::Bool, components), None, copies)
        } else {
            self.id(condition)
        };
        self.result(Opcode::Select, inst.ty, [condition, yes, no])
    }

    fn component(&mut self, inst: &Inst) -> Id {
        let vector = self.id(inst.arg(0));
        let components = self.module.ty(inst.arg(0)).components();
        let fixed = self.module.bits(inst.arg(1)).filter(|&position| position < components.into());
        let position = fixed.map_or_else(|| self.id(inst.arg(1)), |position| position as u32);
        if inst.op == Op::Extract {
            let opcode = if fixed.is_some() { Opcode::CompositeExtract } else { Opcode::VectorExtractDynamic };
            return self.result(opcode, inst.ty, [vector, position]);
        }
        let component = self.id(inst.arg(2));
        match fixed {
            Some(_) => self.result(Opcode::CompositeInsert, inst.ty, [component, vector, position]),
            None => self.result(Opcode::VectorInsertDynamic, inst.ty, [vector, component, position]),
        }
    }

    fn high_product(&mut self, opcode: Opcode, inst: &Inst) -> Id {
        let half = self.globals.ty(inst.ty);
        let pair = self.globals.once(Key::Pair(half), |globals| globals.declare_type(Opcode::TypeStruct, [half; 2]));
        let factors: [Id; 2] = self.operands(inst);
        let product = self.typed_result(opcode, pair, factors);
        self.result(Opcode::CompositeExtract, inst.ty, [product, 1])
    }

    fn half_of(&mut self, inst: &Inst, halves: Type, position: u32) -> Id {
        let whole = self.id(inst.arg(0));
        let halves = self.result(Opcode::Bitcast, halves, [whole]);
        self.result(Opcode::CompositeExtract, inst.ty, [halves, position])
    }

    fn joined(&mut self, ty: Type, vector: Type, halves: [Id; 2]) -> Id {
        let halves = self.result(Opcode::CompositeConstruct, vector, halves);
        self.result(Opcode::Bitcast, ty, [halves])
    }

    /// A broadcast or a swap, which are the patterns that SPIR-V has.
    fn quad_shuffle(&mut self, inst: &Inst) -> Id {
        let (pattern, first) = (inst.immediate(), inst.immediate() & 3);
        let (opcode, operand) = match pattern {
            _ if pattern == first * 0x55 => (Opcode::GroupNonUniformQuadBroadcast, first),
            _ if pattern == (first * 0x55) ^ 0xe4 && first != 0 => (Opcode::GroupNonUniformQuadSwap, first - 1),
            _ => return self.globals.refuse("it has not been lowered"),
        };
        self.globals.usage.of(opcode);
        let [scope, operand] = [Scope::Subgroup as u32, operand].map(|word| self.globals.word(word));
        let value = self.id(inst.arg(0));
        self.result(opcode, inst.ty, [scope, value, operand])
    }

    fn wave(&mut self, inst: &Inst) -> Id {
        // Before SPIR-V 1.5 a broadcast must name its lane by a constant.
        let broadcasts = inst.op == Op::ReadLane && (self.version >= Version(1, 5) || inst.arg(1).is_constant());
        let opcode = match inst.op {
            Op::Ballot => Opcode::GroupNonUniformBallot,
            Op::Any => Opcode::GroupNonUniformAny,
            _ if broadcasts => Opcode::GroupNonUniformBroadcast,
            _ => Opcode::GroupNonUniformShuffle,
        };
        self.globals.usage.of(opcode);
        self.globals.usage.subgroups = true;
        let (scope, a) = (self.globals.word(Scope::Subgroup as u32), self.id(inst.arg(0)));
        match inst.op {
            Op::Any => self.result(opcode, inst.ty, [scope, a]),
            Op::Ballot => {
                let mask = self.result(opcode, Type::words(4), [scope, a]);
                if inst.ty == Type::I32 {
                    return self.result(Opcode::CompositeExtract, inst.ty, [mask, 0]);
                }
                let words = self.result(Opcode::VectorShuffle, Type::words(2), [mask, mask, 0, 1]);
                if inst.ty == Type::I64 { self.result(Opcode::Bitcast, inst.ty, [words]) } else { words }
            }
            _ => {
                let lane = self.id(inst.arg(1));
                self.result(opcode, inst.ty, [scope, a, lane])
            }
        }
    }

    fn float(&mut self, inst: &Inst) -> Id {
        let scalar = inst.ty.scalar();
        let arithmetic = match inst.op {
            Op::FAdd => self.core(Opcode::FAdd, inst),
            Op::FSub => self.core(Opcode::FSub, inst),
            Op::FMul => self.core(Opcode::FMul, inst),
            Op::Fma if self.module.header.float_controls[scalar.bits() as usize / 32].fused_fma => {
                self.globals.usage.fused_fma(scalar);
                self.core(Opcode::FmaKHR, inst)
            }
            Op::Fma => self.extended(Glsl::Fma, inst),
            Op::FReciprocal => {
                let operands = [self.float_constant(inst.ty, 1.0), self.id(inst.arg(0))];
                self.result(Opcode::FDiv, inst.ty, operands)
            }
            _ => return self.float_function(inst),
        };
        if !self.strict_by_default && !inst.float_mode().contains(FloatMode::RELAXED) {
            self.globals.strict.push(arithmetic);
        }
        arithmetic
    }

    fn float_function(&mut self, inst: &Inst) -> Id {
        let number = match inst.op {
            Op::FCompare => return self.compare(inst),
            Op::FConvert => return self.core(Opcode::FConvert, inst),
            Op::FToS => return self.core(Opcode::ConvertFToS, inst),
            Op::FToU => return self.core(Opcode::ConvertFToU, inst),
            Op::SToF => return self.core(Opcode::ConvertSToF, inst),
            Op::UToF => return self.core(Opcode::ConvertUToF, inst),
            Op::FSinTurns | Op::FCosTurns => {
                let factors = [self.id(inst.arg(0)), self.float_constant(inst.ty, TAU)];
                let radians = self.result(Opcode::FMul, inst.ty, factors);
                let (set, number) = (self.glsl(), if inst.op == Op::FSinTurns { Glsl::Sin } else { Glsl::Cos });
                return self.result(Opcode::ExtInst, inst.ty, [set, number as u32, radians]);
            }
            Op::FRound => match inst.float_mode().rounding() {
                Rounding::Nearest => Glsl::RoundEven,
                Rounding::Up => Glsl::Ceil,
                Rounding::Down => Glsl::Floor,
                Rounding::Zero => Glsl::Trunc,
            },
            Op::FScale => Glsl::Ldexp,
            Op::FMin => Glsl::NMin,
            Op::FMax => Glsl::NMax,
            Op::FSqrt => Glsl::Sqrt,
            Op::FInverseSqrt => Glsl::InverseSqrt,
            Op::FExp2 => Glsl::Exp2,
            Op::FLog2 => Glsl::Log2,
            _ => return self.globals.refuse("it has not been lowered"),
        };
        self.extended(number, inst)
    }

    fn float_constant(&mut self, ty: Type, number: f64) -> Id {
        let bits = match ty {
            Type::F32 => (number as f32).to_bits().into(),
            _ => {
                let conversion = Inst::of(Op::FConvert, ty, [Value::NONE]);
                evaluate(&conversion, Scalar::F64, [number.to_bits(), 0, 0]).unwrap_or(0)
            }
        };
        let component = self.globals.literal(Type::of(ty.scalar()), bits);
        self.globals.repeated(ty, component)
    }

    fn compare(&mut self, inst: &Inst) -> Id {
        use Opcode::*;
        let relation = Relation(inst.immediate() as u8);
        let unordered = relation.contains(Relation::UNORDERED);
        let opcodes = match relation.without(Relation::UNORDERED).0 {
            1 => [FOrdLessThan, FUnordLessThan],
            2 => [FOrdEqual, FUnordEqual],
            3 => [FOrdLessThanEqual, FUnordLessThanEqual],
            4 => [FOrdGreaterThan, FUnordGreaterThan],
            5 => [FOrdNotEqual, FUnordNotEqual],
            6 => [FOrdGreaterThanEqual, FUnordGreaterThanEqual],
            ordered if unordered == (ordered == 0) => {
                let [a, b] = self.operands(inst);
                let mut any_nan = self.result(IsNan, inst.ty, [a]);
                if a != b {
                    let second = self.result(IsNan, inst.ty, [b]);
                    any_nan = self.result(LogicalOr, inst.ty, [any_nan, second]);
                }
                return if unordered { any_nan } else { self.result(LogicalNot, inst.ty, [any_nan]) };
            }
            _ => {
                let truth = self.id(Value::from_bool(unordered));
                return self.globals.repeated(inst.ty, truth);
            }
        };
        self.core(opcodes[usize::from(unordered)], inst)
    }
}
