//! The operation table: each operation's name, operands, types, effects and meaning, stated once.

use crate::eval::{Evaluator, float};

/// What an operation depends on and what it changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// A function of its operands and of constants of the lane.
    Pure,
    /// Pure, and its first two operands may change places.
    Commutative,
    /// Pure, but hosts may differ in the last place, so it is never folded.
    Approximate,
    /// Reads memory.
    Read,
    /// Depends on which lanes run it together, so it is never merged or moved.
    Wave,
    /// Changes something other than its result.
    Effect,
    /// Part of a construct or of a function's outline.
    Control,
}

/// The types that an operation takes and gives. All but the last two kinds work on vectors, by component.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signature {
    /// Operands and result share an integer type.
    Int,
    /// Operands and result are `i32`.
    Word,
    /// Operands and result share an integer type, or `bool`.
    Bits,
    /// An integer and an `i32` count.
    Shift,
    /// Two integers of one type give a `bool`.
    IntTest,
    /// Operands and result share a float type.
    Float,
    /// Two floats of one type give a `bool`.
    FloatTest,
    /// An integer gives a wider one.
    Widen,
    /// An integer gives a narrower one.
    Narrow,
    /// A float gives a float of another width.
    FloatToFloat,
    /// A float gives an integer.
    FloatToInt,
    /// An integer gives a float.
    IntToFloat,
    /// These operand types, then this result type.
    Fixed(&'static [crate::Type], crate::Type),
    /// As the operation's description says.
    Special,
}

/// What an immediate operand holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Immediate {
    /// A plain number.
    Number,
    /// A [`Relation`](crate::Relation).
    Relation,
    /// An [`Input`](crate::Input).
    Input,
    /// An [`ImageOperand`](crate::ImageOperand).
    ImageOperand,
    /// An [`ImageRead`](crate::ImageRead).
    ImageRead,
    /// An [`Interpolation`](crate::Interpolation).
    Interpolation,
    /// A [`MemoryId`](crate::MemoryId).
    Memory,
    /// A [`FunctionId`](crate::FunctionId).
    Function,
    /// A list of values, for [`Module::list`](crate::Module::list).
    List,
    /// A construct, for [`Module::construct`](crate::Module::construct).
    Construct,
    /// The position of the previous edge to the same place, or zero.
    Edge,
}

/// What [`Inst::mode`](crate::Inst::mode) holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModeKind {
    /// Nothing, or a flag that the builder derives.
    Plain,
    /// One of the operation's own modes, which [`Inst`](crate::Inst) has a constant for.
    Flag,
    /// A [`FloatMode`](crate::FloatMode).
    Float,
    /// An [`Access`](crate::Access).
    Access,
    /// An [`AtomicMode`](crate::AtomicMode).
    Atomic,
}

/// One row of the operation table.
#[derive(Debug)]
pub struct OpInfo {
    /// The name in the text form.
    pub name: &'static str,
    /// The immediate operands, which follow the value operands.
    pub immediates: &'static [Immediate],
    /// What the mode byte holds.
    pub mode: ModeKind,
    /// The rule for its types.
    pub signature: Signature,
    /// Computes one component of the result, if the operands alone decide it.
    pub evaluator: Option<Evaluator>,
}

macro_rules! operations {
    (@mode) => { ModeKind::Plain };
    (@mode $mode:ident) => { ModeKind::$mode };
    (@evaluator) => { None };
    (@evaluator $evaluator:expr) => { Some($evaluator) };
    ($(
        $(#[$doc:meta])*
        $op:ident $name:literal $(<$mode:ident>)? ($values:literal $(, $immediate:ident)*) $class:ident $signature:expr
        $(=> $evaluator:expr)?;
    )*) => {
        /// An operation.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum Op {
            $($(#[$doc])* $op,)*
        }

        impl Op {
            /// Every operation.
            pub const ALL: &[Self] = &[$(Self::$op),*];

            /// The number of value operands.
            #[inline]
            pub const fn value_count(self) -> usize {
                const COUNTS: &[u8] = &[$($values),*];
                COUNTS[self as usize] as usize
            }

            /// What it depends on and changes.
            #[inline]
            pub const fn class(self) -> Class {
                const CLASSES: &[Class] = &[$(Class::$class),*];
                CLASSES[self as usize]
            }

            /// The rest of its row.
            #[inline]
            pub fn info(self) -> &'static OpInfo {
                use {crate::Type, Signature::*};
                static ROWS: [OpInfo; Op::ALL.len()] = [$(OpInfo {
                    name: $name,
                    immediates: &[$(Immediate::$immediate),*],
                    mode: operations!(@mode $($mode)?),
                    signature: $signature,
                    evaluator: operations!(@evaluator $($evaluator)?),
                }),*];
                &ROWS[self as usize]
            }
        }
    };
}

impl Op {
    /// Whether it depends on lanes outside its own quad.
    #[inline]
    pub fn spans_wave(self) -> bool {
        self.class() == Class::Wave && !matches!(self, Self::QuadShuffle | Self::QuadAny)
    }
}

operations! {
    /// What [`Module::inst`](crate::Module::inst) shows for a constant. It is never stored.
    Constant "constant" (0) Pure Special;
    /// The `i32` specialisation constant with this id.
    Specialized "specialized" (0, Number) Pure Fixed(&[], Type::I32);
    /// Something that the dispatch or draw gives.
    Input "input" (0, Input) Pure Special;
    /// The word of user data with this number, which the host gives for each draw. Specialising replaces it.
    DrawWord "draw_word" (0, Number) Pure Fixed(&[], Type::I32);
    /// Whether the dispatch asked for this lane. A module that asks has whole waves, with the last one filled up.
    Launched "launched" (0) Pure Fixed(&[], Type::BOOL);
    /// Its operand, hidden from folding and from value numbering until the next pass.
    Opaque "opaque" <Flag> (1) Pure Special => |x| x.a;
    /// The second operand if the `bool` is true, else the third. A vector of `bool`s chooses by component.
    Select "select" (3) Pure Special => |x| if x.a != 0 { x.b } else { x.c };
    /// The same bits as another type of the same size.
    Bitcast "bitcast" (1) Pure Special => |x| x.a;
    /// A vector of the listed components.
    Vector "vector" (0, List) Pure Special;
    /// The component of a vector at an `i32` position, which must be in range.
    Extract "extract" (2) Pure Special;
    /// A vector (first) with the component at a position (second) replaced (third).
    Insert "insert" (3) Pure Special;

    /// Wrapping addition.
    IAdd "iadd" (2) Commutative Int => |x| x.a.wrapping_add(x.b);
    /// Wrapping subtraction.
    ISub "isub" (2) Pure Int => |x| x.a.wrapping_sub(x.b);
    /// The low half of the product.
    IMul "imul" (2) Commutative Int => |x| x.a.wrapping_mul(x.b);
    /// The high half of the unsigned product.
    UMulHigh "umul_high" (2) Commutative Word => |x| (x.a * x.b) >> 32;
    /// The high half of the signed product.
    SMulHigh "smul_high" (2) Commutative Word => |x| ((x.signed_a() * x.signed_b()) >> 32) as u64;
    /// Unsigned division; unspecified for a divisor of zero.
    UDiv "udiv" (2) Pure Word => |x| x.a.checked_div(x.b).unwrap_or(u64::MAX);
    /// The unsigned remainder; unspecified for a divisor of zero.
    URem "urem" (2) Pure Word => |x| x.a.checked_rem(x.b).unwrap_or(u64::MAX);
    /// Whether the unsigned sum overflows.
    Carry "carry" (2) Commutative IntTest => |x| (x.a > x.from.ones() - x.b).into();
    /// The unsigned minimum.
    UMin "umin" (2) Commutative Int => |x| x.a.min(x.b);
    /// The unsigned maximum.
    UMax "umax" (2) Commutative Int => |x| x.a.max(x.b);
    /// The signed minimum.
    SMin "smin" (2) Commutative Int => |x| x.signed_a().min(x.signed_b()) as u64;
    /// The signed maximum.
    SMax "smax" (2) Commutative Int => |x| x.signed_a().max(x.signed_b()) as u64;

    /// Bitwise and.
    And "and" (2) Commutative Bits => |x| x.a & x.b;
    /// Bitwise or.
    Or "or" (2) Commutative Bits => |x| x.a | x.b;
    /// Bitwise exclusive or.
    Xor "xor" (2) Commutative Bits => |x| x.a ^ x.b;
    /// Bitwise complement.
    Not "not" (1) Pure Bits => |x| !x.a;
    /// Shift left; unspecified unless the count is below the width.
    Shl "shl" (2) Pure Shift => |x| x.a << x.shift_count();
    /// Shift right, filling with zeros; unspecified unless the count is below the width.
    LShr "lshr" (2) Pure Shift => |x| x.a >> x.shift_count();
    /// Shift right, filling with the sign; unspecified unless the count is below the width.
    AShr "ashr" (2) Pure Shift => |x| (x.signed_a() >> x.shift_count()) as u64;
    /// The field at an offset (second) with a width (third), which may be zero; unspecified if it passes bit 31.
    UField "ufield" (3) Pure Word => |x| x.field();
    /// As `ufield`, extended with the field's top bit.
    SField "sfield" (3) Pure Word => |x| x.signed_field();
    /// The number of set bits.
    BitCount "bit_count" (1) Pure Word => |x| x.a.count_ones().into();
    /// The bits in reverse order.
    BitReverse "bit_reverse" (1) Pure Word => |x| x.a.reverse_bits() >> 32;
    /// The position of the lowest set bit, or all ones.
    LowestBit "lowest_bit" (1) Pure Word => |x| if x.a == 0 { u64::MAX } else { x.a.trailing_zeros().into() };
    /// The position of the highest set bit, or all ones.
    HighestBit "highest_bit" (1) Pure Word => |x| x.a.checked_ilog2().map_or(u64::MAX, u64::from);

    /// Equality.
    IEq "ieq" (2) Commutative IntTest => |x| (x.a == x.b).into();
    /// Inequality.
    INe "ine" (2) Commutative IntTest => |x| (x.a != x.b).into();
    /// Unsigned less than.
    ULt "ult" (2) Pure IntTest => |x| (x.a < x.b).into();
    /// Unsigned less than or equal.
    ULe "ule" (2) Pure IntTest => |x| (x.a <= x.b).into();
    /// Signed less than.
    SLt "slt" (2) Pure IntTest => |x| (x.signed_a() < x.signed_b()).into();
    /// Signed less than or equal.
    SLe "sle" (2) Pure IntTest => |x| (x.signed_a() <= x.signed_b()).into();

    /// Extends with zeros.
    ZExt "zext" (1) Pure Widen => |x| x.a;
    /// Extends with the sign.
    SExt "sext" (1) Pure Widen => |x| x.signed_a() as u64;
    /// Keeps the low bits.
    Trunc "trunc" (1) Pure Narrow => |x| x.a;
    /// The high word.
    High "high" (1) Pure Fixed(&[Type::I64], Type::I32) => |x| x.a >> 32;
    /// Joins a low word and a high word.
    Pack "pack" (2) Pure Fixed(&[Type::I32, Type::I32], Type::I64) => |x| x.a | x.b << 32;
    /// The `f16` in a word's low half. With its inverse, it spares 16-bit floats from needing 16-bit integers.
    HalfFromBits "half_from_bits" (1) Pure Fixed(&[Type::I32], Type::F16) => |x| x.a;
    /// The bits of an `f16`, extended with zeros.
    HalfToBits "half_to_bits" (1) Pure Fixed(&[Type::F16], Type::I32) => |x| x.a;

    /// Flips the sign of an operand of float arithmetic. Code that moves floats as bits uses `xor`.
    FNeg "fneg" (1) Pure Float => |x| x.a ^ x.sign_bit();
    /// Clears the sign of an operand of float arithmetic. Code that moves floats as bits uses `and`.
    FAbs "fabs" (1) Pure Float => |x| x.a & !x.sign_bit();
    /// Addition.
    FAdd "fadd" <Float> (2) Pure Float => float::add;
    /// Subtraction.
    FSub "fsub" <Float> (2) Pure Float => float::sub;
    /// Multiplication.
    FMul "fmul" <Float> (2) Pure Float => float::mul;
    /// `a * b + c`, rounded once.
    Fma "fma" <Float> (3) Pure Float => float::fma;
    /// Multiplies by two to the power of an `i32` of any size, rounding once.
    FScale "fscale" <Float> (2) Pure Special => float::scale;
    /// The smaller operand. −0 is below +0, and a NaN loses to a number.
    FMin "fmin" <Float> (2) Pure Float => float::min;
    /// The larger operand. +0 is above −0, and a NaN loses to a number.
    FMax "fmax" <Float> (2) Pure Float => float::max;
    /// The integer next to the operand in the mode's direction.
    FRound "fround" <Float> (1) Pure Float => float::round;
    /// Whether the operands stand in the relation.
    FCompare "fcompare" <Float> (2, Relation) Pure FloatTest => float::compare;
    /// Changes width.
    FConvert "fconvert" <Float> (1) Pure FloatToFloat => float::convert;
    /// Rounds towards zero to a signed integer. It saturates, and a NaN gives zero.
    FToS "ftos" <Float> (1) Pure FloatToInt => float::to_signed;
    /// Rounds towards zero to an unsigned integer. It saturates, and a NaN gives zero.
    FToU "ftou" <Float> (1) Pure FloatToInt => float::to_unsigned;
    /// The float next to a signed integer.
    SToF "stof" <Float> (1) Pure IntToFloat => float::from_signed;
    /// The float next to an unsigned integer.
    UToF "utof" <Float> (1) Pure IntToFloat => float::from_unsigned;
    /// `1 / a`, within 1 ULP; an `f64` has at least 23 good bits.
    FReciprocal "freciprocal" <Float> (1) Approximate Float => |x| float::approximate(x, f64::recip);
    /// The square root, as close as `freciprocal`.
    FSqrt "fsqrt" <Float> (1) Approximate Float => |x| float::approximate(x, f64::sqrt);
    /// The reciprocal of the square root, as close as `freciprocal`.
    FInverseSqrt "finverse_sqrt" <Float> (1) Approximate Float => |x| float::approximate(x, |a| a.sqrt().recip());
    /// Two to the power of an `f16` or `f32`, within 1 ULP.
    FExp2 "fexp2" <Float> (1) Approximate Float => |x| float::approximate(x, libm::exp2);
    /// The base-2 logarithm of an `f16` or `f32`, within 1 ULP.
    FLog2 "flog2" <Float> (1) Approximate Float => |x| float::approximate(x, libm::log2);
    /// The sine of an `f16` or `f32` angle in whole turns.
    FSinTurns "fsin_turns" <Float> (1) Approximate Float => |x| float::approximate(x, float::sin_turns);
    /// The cosine of an `f16` or `f32` angle in whole turns.
    FCosTurns "fcos_turns" <Float> (1) Approximate Float => |x| float::approximate(x, float::cos_turns);

    /// The guest address of a buffer.
    Base "base" (0, Memory) Pure Fixed(&[], Type::I64);
    /// How many whole elements of a size in bytes a buffer holds.
    Length "length" (0, Memory, Number) Pure Fixed(&[], Type::I32);
    /// A pointer as a guest sees it: a byte address (`i64` in guest memory, else `i32`) and a `bool` guard.
    ///
    /// Where the guard is false nothing is accessed and the result is zero. Bytes outside the memory read as zero
    /// and are not written. Loads and stores move one to four words, or less than a word, at any alignment.
    /// Atomics ignore the address bits below their size.
    Place "place" <Flag> (2, Memory) Pure Special;
    /// A pointer through descriptors (first), with a guard as `place` has, and arguments (third).
    ///
    /// Both are vectors of words that start with the front end's number for the kind of access. Specialising lets the
    /// front end replace each access through it.
    Through "through" <Flag> (3) Pure Special;
    /// A pointer as a host sees it, which must be in range. In device memory it is an aligned byte address, as an
    /// `i64` or two words.
    /// Elsewhere it is an `i32` index, in units of the size of the access that uses it.
    Element "element" (1, Memory) Pure Special;
    /// Reads through a pointer.
    Load "load" <Access> (1) Read Special;
    /// Writes the second operand through a pointer.
    Store "store" <Access> (2) Effect Special;
    /// Updates memory from a value (second) and a comparand (third, or none), and gives the old contents.
    Atomic "atomic" <Atomic> (3) Effect Special;
    /// Orders the lane's accesses before it and after it, as the whole device sees them.
    Fence "fence" (0) Effect Fixed(&[], Type::VOID);
    /// As `fence`, placed only so that the writes after it publish what came before.
    Release "release" (0) Effect Fixed(&[], Type::VOID);
    /// Waits for the group, and orders its accesses.
    Barrier "barrier" (0) Effect Fixed(&[], Type::VOID);
    /// Where the `bool` is true, tells the host that the guest trapped at this code offset.
    Trap "trap" (1, Number) Effect Fixed(&[Type::BOOL], Type::VOID);

    /// A pointer to an image (first) with one more operand (second).
    With "with" (2, ImageOperand) Pure Special;
    /// Reads an image, or asks about it.
    ImageRead "image_read" (1, ImageRead) Read Special;
    /// Writes four components, unless the texel is outside the image. Integers must be in the format's range.
    ImageWrite "image_write" (2) Effect Special;
    /// As `atomic`, on the bits of a texel. Outside the image it changes nothing, and gives zero.
    ImageAtomic "image_atomic" <Atomic> (3) Effect Special;

    /// An `f32` of a pixel's varying, or all four. Its slot is four times its location, plus the first component.
    Varying "varying" (0, Number, Interpolation) Pure Special;
    /// The share that vertex 1 or 2 of the primitive has in an interpolation that blends.
    Weight "weight" (0, Number, Interpolation) Pure Fixed(&[], Type::F32);
    /// A slot's value at vertex 0, plus the operands' shares of the steps from there to vertices 1 and 2.
    Interpolate "interpolate" (2, Number) Pure Fixed(&[Type::F32, Type::F32], Type::F32);
    /// How much an input changes from a pixel to the next along x, plus along y. It belongs before any construct.
    Spread "spread" (1) Pure Fixed(&[Type::F32], Type::F32);
    /// Where the `bool` is true, ends the lane and drops its pixel. No operation of its quad may follow.
    Discard "discard" (1) Effect Fixed(&[Type::BOOL], Type::VOID);
    /// Gives a mesh's numbers of vertices and primitives, as its first lane has them. All lanes run it once, before
    /// any writes an output.
    MeshSize "mesh_size" (2) Effect Fixed(&[Type::I32, Type::I32], Type::VOID);

    /// Waits for the wave's running lanes, and orders their accesses.
    WaveBarrier "wave_barrier" (0) Effect Fixed(&[], Type::VOID);
    /// The mask of running lanes whose `bool` is true: an `i32`, or for 64 lanes an `i64` or two words.
    Ballot "ballot" (1) Wave Special;
    /// This lane's bit of a mask.
    LaneBit "lane_bit" (1) Pure Special;
    /// Whether the `bool` is true in any running lane.
    Any "any" (1) Wave Fixed(&[Type::BOOL], Type::BOOL);
    /// The first operand in the lowest lane of a wave-uniform mask, or in lane 0 if the mask is empty.
    FirstLane "first_lane" (2) Wave Special;
    /// The first operand in a running lane, whose number is wave-uniform and below the wave size.
    ReadLane "read_lane" (2) Wave Fixed(&[Type::I32, Type::I32], Type::I32);
    /// As `read_lane`, but each lane names its own source.
    Shuffle "shuffle" (2) Wave Fixed(&[Type::I32, Type::I32], Type::I32);
    /// The operand in the lane of the same quad that two bits of the number name, the lowest two for the first lane.
    QuadShuffle "quad_shuffle" (1, Number) Wave Fixed(&[Type::I32], Type::I32);
    /// Whether the `bool` is true in any lane of the same quad.
    QuadAny "quad_any" (1) Wave Fixed(&[Type::BOOL], Type::BOOL);

    /// Calls a function, with up to 16 arguments. It has no wave operation and is not recursive.
    Call "call" (0, Function, List) Effect Special;
    /// Opens a function, whose result has this instruction's type. Its `argument`s follow at once.
    Function "function" (0, Construct, Function) Control Special;
    /// The function's argument with this number.
    Argument "argument" (0, Number) Control Special;
    /// Opens a construct that exists to be left by `break`.
    Block "block" (0, Construct) Control Special;
    /// Opens a construct with two arms.
    If "if" (1, Construct) Control Special;
    /// Parts the arms of an `if`.
    Else "else" (0, Construct) Control Special;
    /// Opens a loop, and is the first edge to its top. Its `param`s follow at once.
    Loop "loop" (0, Construct, List, Edge) Control Special;
    /// Closes a construct. Its `result`s follow at once; if no `break` leads here, `unreachable` does.
    End "end" (0, Construct) Control Special;
    /// The value that each edge to the top of a loop passes at this position, and how many of its low bits the
    /// builder found to be zero.
    Param "param" (0, Construct, Number, Number) Control Special;
    /// The value that each `break` from a construct passes at this position.
    Result "result" (0, Construct, Number) Control Special;
    /// Ends an arm by going to the end of an enclosing construct.
    Break "break" (0, Construct, List, Edge) Control Special;
    /// Ends an arm by going to the top of an enclosing loop.
    Continue "continue" (0, Construct, List, Edge) Control Special;
    /// Ends an arm by leaving the function, with a value or none.
    Return "return" (1) Control Special;
    /// Ends an arm that no lane reaches the end of.
    Unreachable "unreachable" (0) Control Special;
    /// What is left of a construct that turned out not to be needed.
    Nop "nop" (0) Control Special;
}
