//! Writes a module as text.

use std::fmt::{self, Write};

use super::words::{relation_name, write_mode};
use crate::{
    Class, FunctionId, ImageOperand, Immediate, Input, Inst, Interpolation, Liveness, Module, Op, Type, Value,
};

/// Deeper code is not indented further, which keeps the text linear in size.
const MAX_INDENT: usize = 40;

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.header)?;
        let listing = if f.alternate() || self.insts.is_empty() { Listing::all(self) } else { Listing::live(self) };
        listing.write(f)
    }
}

/// Which instructions of a module are shown, and under which numbers.
pub(crate) struct Listing<'a> {
    module: &'a Module,
    /// The number of each value, label or function that is shown. Without it, all are shown by position.
    numbers: Option<Vec<Option<usize>>>,
}

impl<'a> Listing<'a> {
    /// One instruction, with values named by position.
    pub fn instruction(module: &'a Module, at: Value) -> String {
        let mut text = String::new();
        Self::all(module).line(&mut text, at).map_or_else(|_| String::new(), |()| text)
    }

    fn all(module: &'a Module) -> Self {
        Self { module, numbers: None }
    }

    fn live(module: &'a Module) -> Self {
        let mut live = Liveness::default();
        live.compute(module);
        let mut numbers = vec![None; module.insts.len()];
        let (mut functions, mut labels, mut values) = (1.., 0.., 0..);
        let mut position = 0;
        while let Some(inst) = module.insts.get(position) {
            let is_live = live.is_live(Value::at(position));
            numbers[position] = match inst.op {
                Op::Function | Op::Block | Op::If | Op::Loop if !is_live => {
                    position = module.construct(inst).end.index() + 1;
                    continue;
                }
                Op::Function if inst.args[1] != FunctionId::ENTRY.0 => functions.next(),
                Op::Block | Op::If | Op::Loop => labels.next(),
                Op::Argument => values.next(),
                _ if is_live && inst.ty != Type::VOID => values.next(),
                Op::Param | Op::Result => None,
                op => (is_live || op.class() == Class::Control).then_some(0),
            };
            position += 1;
        }
        Self { module, numbers: Some(numbers) }
    }

    fn number(&self, value: Value) -> Option<usize> {
        self.numbers.as_ref().map_or(Some(value.index()), |numbers| *numbers.get(value.index())?)
    }

    fn write(&self, out: &mut impl Write) -> fmt::Result {
        let module = self.module;
        let (mut depth, mut origin) = (0usize, 0);
        for (position, inst) in module.insts.iter().enumerate() {
            let at = Value::at(position);
            let implied = match inst.op {
                Op::Argument | Op::Param | Op::Result | Op::Nop => true,
                Op::Unreachable => self.follows_dead_end(at),
                _ => false,
            };
            if implied || self.number(at).is_none() {
                continue;
            }
            depth = depth.saturating_sub(matches!(inst.op, Op::Else | Op::End).into());
            let gap = if inst.op == Op::Function { "\n" } else { "" };
            write!(out, "{gap}{:1$}", "", 2 * depth.min(MAX_INDENT))?;
            self.line(out, at)?;
            if inst.op.class() != Class::Control && std::mem::replace(&mut origin, module.origin(at)) != origin {
                write!(out, "  ; +{origin:#x}")?;
            }
            writeln!(out)?;
            depth += usize::from(matches!(inst.op, Op::Function | Op::Block | Op::If | Op::Loop | Op::Else));
        }
        Ok(())
    }

    /// Whether the builder put this `unreachable` after a construct that is shown and that no `break` leaves.
    fn follows_dead_end(&self, at: Value) -> bool {
        let end = Value::at(at.index() - 1);
        let inst = self.module.inst(end);
        inst.op == Op::End && self.number(end).is_some() && self.module.construct(&inst).last_break == 0
    }

    fn value(&self, value: Value) -> String {
        let constants = &self.module.constants;
        match (value.index() < constants.count()).then(|| constants.get(value)).flatten() {
            Some(constant) => constant.to_string(),
            None => self.name('%', value),
        }
    }

    fn name(&self, sigil: char, value: Value) -> String {
        self.number(value).map_or_else(|| format!("{sigil}?"), |number| format!("{sigil}{number}"))
    }

    fn definition(&self, value: Value) -> String {
        format!("{}: {}", self.value(value), self.module.ty(value))
    }

    fn function(&self, id: u32) -> String {
        if id == FunctionId::ENTRY.0 {
            "@main".into()
        } else {
            self.name('@', self.module.functions[id as usize].start)
        }
    }

    fn line(&self, out: &mut impl Write, at: Value) -> fmt::Result {
        let module = self.module;
        let inst = module.inst(at);
        let label = || self.name('^', module.construct(&inst).start);
        let transfers = || module.transfers(&inst).filter(|&(merge, _)| self.number(merge).is_some());
        match inst.op {
            Op::Function => {
                let following = (at.index() + 1..module.insts.len()).map(Value::at);
                let arguments = following.take_while(|&next| module.inst(next).op == Op::Argument);
                write!(out, "function {}", self.function(inst.args[1]))?;
                write_list(out, " ", arguments.map(|argument| self.definition(argument)))?;
                if inst.ty != Type::VOID {
                    write!(out, " -> {}", inst.ty)?;
                }
                let function = module.functions[inst.args[1] as usize];
                let word = |is_set, word| if is_set { word } else { "" };
                write!(out, "{}{} {{", word(function.pure, " pure"), word(function.outlined, " outlined"))
            }
            Op::Block => write!(out, "{}: block {{", label()),
            Op::If => write!(out, "{}: if {} {{", label(), self.value(inst.arg(0))),
            Op::Loop => {
                write!(out, "{}: loop", label())?;
                let param = |(param, first)| format!("{} = {}", self.definition(param), self.value(first));
                write_list(out, " ", transfers().map(param))?;
                out.write_str(" {")
            }
            Op::Else => out.write_str("} else {"),
            Op::End => {
                out.write_str("}")?;
                let results = module.merges_after(at).filter(|&result| self.number(result).is_some());
                write_list(out, " -> ", results.map(|result| self.definition(result)))
            }
            Op::Break | Op::Continue => {
                write!(out, "{} {}", inst.op.info().name, label())?;
                write_list(out, " ", transfers().map(|(_, value)| self.value(value)))
            }
            Op::Return if inst.arg(0) == Value::NONE => out.write_str("return"),
            _ => self.operation(out, at, &inst),
        }
    }

    fn operation(&self, out: &mut impl Write, at: Value, inst: &Inst) -> fmt::Result {
        let info = inst.op.info();
        if inst.ty != Type::VOID {
            write!(out, "{} = ", self.definition(at))?;
        }
        out.write_str(info.name)?;
        write_mode(out, inst)?;

        let mut operands: Vec<_> = inst.values().map(|value| self.value(value)).collect();
        for (kind, &bits) in info.immediates.iter().zip(&inst.args[inst.op.value_count()..]) {
            match kind {
                Immediate::Number => operands.push(bits.to_string()),
                Immediate::Relation => operands.push(relation_name(bits as u8)),
                Immediate::Input => operands.push(Input::ALL[bits as usize].name().into()),
                Immediate::ImageOperand => operands.push(ImageOperand::ALL[bits as usize].name().into()),
                Immediate::ImageRead => operands.push(inst.image_read().name().into()),
                Immediate::Interpolation => operands.push(Interpolation::ALL[bits as usize].name().into()),
                Immediate::Memory => operands.push(format!("${bits}")),
                Immediate::Function => operands.push(self.function(bits)),
                Immediate::List => operands.extend(self.module.list(inst).iter().map(|&value| self.value(value))),
                Immediate::Construct | Immediate::Edge => {}
            }
        }
        if operands.is_empty() { Ok(()) } else { write!(out, " {}", operands.join(", ")) }
    }
}

/// Writes the items in brackets after `prefix`, or nothing if there are none.
fn write_list(out: &mut impl Write, prefix: &str, items: impl Iterator<Item = String>) -> fmt::Result {
    let items: Vec<_> = items.collect();
    if items.is_empty() { Ok(()) } else { write!(out, "{prefix}({})", items.join(", ")) }
}
