//! The words of one line, and the spelling of types, constants and modes in both directions.

use std::fmt::{self, Write};

use rustc_apfloat::ieee::{Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

use crate::{
    Access, AtomicKind, AtomicMode, Constant, FloatMode, Inst, ModeKind, Op, Relation, Rounding, Scalar, Type,
};

/// Gives what is wrong with the line.
pub(super) type Parsed<T = ()> = Result<T, String>;

/// The rest of a line. Commas count as spaces.
pub(super) struct Words<'a>(pub &'a str);

impl<'a> Words<'a> {
    /// The next word or punctuation mark, which is empty at the end.
    pub fn next(&mut self) -> &'a str {
        let is_space = |letter: char| letter.is_whitespace() || letter == ',';
        let rest = self.0.trim_start_matches(is_space);
        let end = rest.find(|letter| is_space(letter) || "(){}=:".contains(letter)).map_or(rest.len(), |at| at.max(1));
        self.0 = &rest[end..];
        &rest[..end]
    }

    pub fn peek(&self) -> &'a str {
        Self(self.0).next()
    }

    /// Takes `word` if it comes next.
    pub fn take(&mut self, word: &str) -> bool {
        self.peek() == word && self.next() == word
    }

    pub fn expect(&mut self, word: &str) -> Parsed {
        let wanted = if word.is_empty() { "the end of the line".into() } else { format!("`{word}`") };
        self.read(&wanted, |found| (found == word).then_some(()))
    }

    /// Takes the next word, which `meaning` must accept.
    pub fn read<T>(&mut self, what: &str, meaning: impl FnOnce(&'a str) -> Option<T>) -> Parsed<T> {
        let word = self.next();
        meaning(word).ok_or_else(|| match word {
            "" => format!("expected {what} before the end of the line"),
            _ => format!("expected {what}, found `{word}`"),
        })
    }

    /// Takes the name of one of `choices`.
    pub fn one_of<T: Copy>(&mut self, what: &str, choices: &[T], name: fn(T) -> &'static str) -> Parsed<T> {
        self.read(what, |word| choices.iter().copied().find(|&choice| name(choice) == word))
    }

    pub fn name(&mut self, sigil: char) -> Parsed<&'a str> {
        self.read(&format!("a name that starts with `{sigil}`"), |word| word.starts_with(sigil).then_some(word))
    }

    pub fn number<T: TryFrom<i128>>(&mut self) -> Parsed<T> {
        self.read("a number in range", |word| integer(word)?.try_into().ok())
    }

    pub fn ty(&mut self) -> Parsed<Type> {
        self.read("a type", |word| {
            let (name, count) = word.split_once('x').unwrap_or((word, "1"));
            let count = count.parse().ok().filter(|count| (1..=Type::MAX_COMPONENTS).contains(count))?;
            Some(Type::vector(Scalar::ALL.into_iter().find(|scalar| scalar.name() == name)?, count))
        })
    }

    /// The type after a colon, if one comes next.
    pub fn annotation(&mut self) -> Parsed<Option<Type>> {
        self.take(":").then(|| self.ty()).transpose()
    }

    /// The items between brackets, or none if no bracket comes next.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        if self.take("(") {
            while !self.take(")") {
                items.push(item(self)?);
            }
        }
        Ok(items)
    }

    pub fn constant(&mut self) -> Parsed<Constant> {
        let word = self.read("a value", |word| (!word.is_empty()).then_some(word))?;
        let ty = self.annotation()?.unwrap_or(Type::I32);
        let scalar = ty.scalar();
        let bits = match word {
            "none" => return Ok(Constant { ty: Type::VOID, bits: 0 }),
            "false" | "true" => return Ok(Constant { ty: Type::BOOL, bits: (word == "true").into() }),
            _ if ty.components() > 1 || scalar.bits() < 8 => None,
            _ if scalar.is_int() || word.starts_with("0x") => {
                let ones = i128::from(scalar.ones());
                integer(word).filter(|number| (-ones / 2 - 1..=ones).contains(number)).map(|number| number as u64)
            }
            _ if scalar == Scalar::F16 => float::<Half>(word),
            _ if scalar == Scalar::F32 => float::<Single>(word),
            _ => float::<Double>(word),
        };
        bits.map(|bits| Constant { ty, bits }).ok_or_else(|| format!("`{word}` is not a value of type {ty}"))
    }
}

pub(super) fn integer(word: &str) -> Option<i128> {
    word.strip_prefix("0x").map_or_else(|| word.parse().ok(), |digits| i128::from_str_radix(digits, 16).ok())
}

fn float<F: Float>(word: &str) -> Option<u64> {
    word.parse::<f64>().ok()?;
    Some(F::from_str_r(word, Round::NearestTiesToEven).ok()?.value.to_bits() as u64)
}

impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LARGEST_DECIMAL: u64 = 4096;
        let (scalar, bits) = (self.ty.scalar(), self.bits);
        let half = || -> Single { Half::from_bits(bits.into()).convert(&mut false).value };
        match scalar {
            Scalar::Void => return f.write_str("none"),
            Scalar::Bool => return write!(f, "{}", bits != 0),
            Scalar::F16 if half().is_finite() => write!(f, "{:?}", f32::from_bits(half().to_bits() as u32)),
            Scalar::F32 if f32::from_bits(bits as u32).is_finite() => write!(f, "{:?}", f32::from_bits(bits as u32)),
            Scalar::F64 if f64::from_bits(bits).is_finite() => write!(f, "{:?}", f64::from_bits(bits)),
            _ if scalar.is_int() && scalar.signed(bits).unsigned_abs() <= LARGEST_DECIMAL => {
                write!(f, "{}", scalar.signed(bits))
            }
            _ => write!(f, "{bits:#x}"),
        }?;
        if self.ty == Type::I32 { Ok(()) } else { write!(f, ":{}", self.ty) }
    }
}

/// Names for sets of bits, with larger sets before their parts.
type Flags = &'static [(&'static str, u8)];

const FLOAT_FLAGS: Flags = &[
    ("flush", FloatMode::FLUSH.0),
    ("flush_inputs", FloatMode::FLUSH_INPUTS.0),
    ("flush_outputs", FloatMode::FLUSH_OUTPUTS.0),
    ("native", FloatMode::NATIVE.0),
    ("relaxed", FloatMode::RELAXED.0),
];
const ACCESS_FLAGS: Flags = &[
    ("byte", Access::BYTE.0),
    ("short", Access::SHORT.0),
    ("coherent", Access::COHERENT.0),
    ("invariant", Access::INVARIANT.0),
];
const RELATIONS: Flags = &[
    ("less", Relation::LESS.0),
    ("equal", Relation::EQUAL.0),
    ("greater", Relation::GREATER.0),
    ("unordered", Relation::UNORDERED.0),
];

fn flag_names(flags: Flags, mut bits: u8) -> Vec<&'static str> {
    let mut names = Vec::new();
    for &(name, flag) in flags {
        if bits & flag == flag {
            bits &= !flag;
            names.push(name);
        }
    }
    names
}

fn flag(flags: Flags, name: &str) -> Option<u8> {
    flags.iter().find(|row| row.0 == name).map(|row| row.1)
}

fn own_flags(op: Op) -> Flags {
    match op {
        Op::Opaque => &[("uniform", Inst::UNIFORM)],
        Op::Place => &[("unbroken", Inst::UNBROKEN)],
        _ => &[("derives", Inst::DERIVES), ("by_lane", Inst::BY_LANE)],
    }
}

/// Writes each part of an instruction's mode after a dot.
pub(super) fn write_mode(out: &mut impl Write, inst: &Inst) -> fmt::Result {
    let rounding = Some(inst.float_mode().rounding()).filter(|&rounding| rounding != Rounding::Nearest);
    let (choice, flags) = match inst.op.info().mode {
        ModeKind::Plain => return Ok(()),
        ModeKind::Flag => (None, flag_names(own_flags(inst.op), inst.mode)),
        ModeKind::Float => (rounding.map(Rounding::name), flag_names(FLOAT_FLAGS, inst.mode)),
        ModeKind::Access => (None, flag_names(ACCESS_FLAGS, inst.mode)),
        ModeKind::Atomic => (Some(inst.atomic().kind().name()), flag_names(FLOAT_FLAGS, inst.atomic().float_mode().0)),
    };
    choice.into_iter().chain(flags).try_for_each(|name| write!(out, ".{name}"))
}

pub(super) fn parse_mode<'a>(op: Op, mut parts: impl Iterator<Item = &'a str>) -> Option<u8> {
    let float_part = |name| {
        let rounding = Rounding::ALL.iter().find(|rounding| rounding.name() == name);
        rounding.map(|&rounding| FloatMode::IEEE.rounded(rounding).0).or_else(|| flag(FLOAT_FLAGS, name))
    };
    match op.info().mode {
        ModeKind::Flag => parts.try_fold(0, |_, name| flag(own_flags(op), name)),
        ModeKind::Plain => parts.next().is_none().then_some(0),
        ModeKind::Float => parts.try_fold(0, |bits, name| Some(bits | float_part(name)?)),
        ModeKind::Access => parts.try_fold(0, |bits, name| Some(bits | flag(ACCESS_FLAGS, name)?)),
        ModeKind::Atomic => {
            let name = parts.next()?;
            let kind = *AtomicKind::ALL.iter().find(|kind| kind.name() == name)?;
            let float = parts.try_fold(0, |bits, name| Some(bits | float_part(name)?))?;
            (float & !(FloatMode::FLUSH | FloatMode::RELAXED).0 == 0).then(|| AtomicMode::new(kind, FloatMode(float)).0)
        }
    }
}

pub(super) fn relation_name(bits: u8) -> String {
    if bits == 0 { "never".into() } else { flag_names(RELATIONS, bits).join("|") }
}

pub(super) fn parse_relation(word: &str) -> Option<u8> {
    if word == "never" {
        Some(0)
    } else {
        word.split('|').try_fold(0, |bits, name| Some(bits | flag(RELATIONS, name)?))
    }
}
