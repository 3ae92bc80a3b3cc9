//! Reads the text form a line at a time into a builder. What the builder takes on trust is checked here, and the rest
//! by the verifier.

use std::str::FromStr;

use rustc_hash::FxHashMap;

use super::header::{declaration, memory_id};
use super::words::{Parsed, Words, integer, parse_mode, parse_relation};
use crate::{
    Builder, Class, FunctionId, ImageOperand, ImageRead, Immediate, Input, Inst, Interpolation, Label, Module, Op,
    Scalar, Signature, Type, Value,
};

/// What is wrong with the text of a module.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct ParseError {
    /// The line, counted from one.
    pub line: usize,
    /// What is wrong there.
    pub cause: String,
}

impl FromStr for Module {
    type Err = ParseError;

    /// Parses and verifies a module.
    fn from_str(text: &str) -> Result<Self, ParseError> {
        let text = text.trim_start_matches('\u{feff}');
        let lines = || text.lines().map(|line| line.split_once(';').unwrap_or((line, ""))).zip(1..);
        let mut parser = Parser::default();
        parser.b.start();
        for ((code, _), line) in lines() {
            parser.declare(&mut Words(code)).map_err(|cause| ParseError { line, cause })?;
        }
        let mut line_of = Vec::new();
        for ((code, comment), line) in lines() {
            if let Some(origin) = comment.trim().strip_prefix('+').and_then(integer) {
                parser.b.set_origin(origin as u32);
            }
            parser.line(&mut Words(code)).map_err(|cause| ParseError { line, cause })?;
            line_of.resize(parser.b.insts.len(), line);
        }

        let mut module = Self::default();
        parser.b.finish_into(&mut module);
        if let Some(open) = parser.open.last() {
            return Err(ParseError { line: line_of[open.start], cause: "the construct is never closed".into() });
        }
        let line = |at: Value| if at == Value::NONE { 1 } else { line_of[at.index()] };
        crate::verify(&module).map_err(|error| ParseError { line: line(error.at), cause: error.cause })?;
        Ok(module)
    }
}

/// A name, with the type that the text gives it.
type Definition<'a> = (&'a str, Option<Type>);

struct Open<'a> {
    label: &'a str,
    start: usize,
    /// The number of params, if it is a loop.
    params: Option<usize>,
    /// The number of values that its `break`s pass, once one has.
    width: Option<usize>,
    /// One row for each `break`.
    arguments: Vec<Value>,
    awaits_else: bool,
}

struct Outline<'a> {
    name: &'a str,
    arguments: Vec<Definition<'a>>,
    result: Type,
    pure: bool,
    outlined: bool,
}

#[derive(Default)]
struct Parser<'a> {
    b: Builder,
    memories: Vec<&'a str>,
    functions: FxHashMap<&'a str, FunctionId>,
    values: FxHashMap<&'a str, Value>,
    open: Vec<Open<'a>>,
}

fn definition<'a>(words: &mut Words<'a>) -> Parsed<Definition<'a>> {
    Ok((words.name('%')?, words.annotation()?))
}

fn outline<'a>(words: &mut Words<'a>) -> Parsed<Outline<'a>> {
    let (name, arguments) = (words.name('@')?, words.list(definition)?);
    let result = if words.take("->") { words.ty()? } else { Type::VOID };
    let (pure, outlined) = (words.take("pure"), words.take("outlined"));
    words.expect("{")?;
    Ok(Outline { name, arguments, result, pure, outlined })
}

impl<'a> Parser<'a> {
    /// Notes the memories and functions, which may be named before they are declared.
    fn declare(&mut self, words: &mut Words<'a>) -> Parsed {
        match words.next() {
            "memory" => self.memories.push(words.name('$')?),
            "function" => {
                let Outline { name, result, pure, outlined, .. } = outline(words)?;
                let id = if name == "@main" { FunctionId::ENTRY } else { self.b.declare_function(result, pure) };
                if outlined {
                    self.b.outline(id);
                }
                if self.functions.insert(name, id).is_some() {
                    return Err(format!("`{name}` is already defined"));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn line(&mut self, words: &mut Words<'a>) -> Parsed {
        match words.peek() {
            "" => {}
            "function" if self.open.is_empty() => self.function(words)?,
            _ if self.open.is_empty() => declaration(self.b.header_mut(), words, &self.memories)?,
            "}" => self.close(words)?,
            "break" | "continue" => self.edge(words)?,
            "return" => {
                words.next();
                let value = if words.peek().is_empty() { Value::NONE } else { self.value(words)? };
                self.b.return_value(value);
            }
            "unreachable" => {
                words.next();
                self.b.unreachable();
            }
            "block" | "if" | "loop" => self.construct("", words)?,
            label if label.starts_with('^') => {
                words.next();
                words.expect(":")?;
                self.construct(label, words)?;
            }
            name if name.starts_with('%') => {
                let (name, ty) = definition(words)?;
                words.expect("=")?;
                let value = self.operation(words, ty)?;
                self.define((name, ty), value)?;
            }
            _ => {
                self.operation(words, None)?;
            }
        }
        words.expect("")
    }

    fn define(&mut self, (name, ty): Definition<'a>, value: Value) -> Parsed {
        match ty {
            Some(ty) if ty != self.b.ty(value) => Err(format!("`{name}` is {}, not {ty}", self.b.ty(value))),
            _ => self.values.insert(name, value).map_or(Ok(()), |_| Err(format!("`{name}` is already defined"))),
        }
    }

    fn define_merged(&mut self, definitions: &[Definition<'a>]) -> Parsed {
        let merged = self.b.merged().to_vec();
        if merged.len() != definitions.len() {
            return Err(format!("{} values arrive where {} are named", merged.len(), definitions.len()));
        }
        definitions.iter().zip(merged).try_for_each(|(&definition, value)| self.define(definition, value))
    }

    fn value(&mut self, words: &mut Words<'a>) -> Parsed<Value> {
        if words.peek().starts_with('%') {
            return words.read("a defined value", |name| self.values.get(name).copied());
        }
        words.constant().map(|constant| self.b.constant(constant.ty, constant.bits))
    }

    fn enter(&mut self, label: &'a str) -> &mut Open<'a> {
        let (start, depth) = (self.b.insts.len(), self.open.len());
        self.open.push(Open { label, start, params: None, width: None, arguments: Vec::new(), awaits_else: false });
        &mut self.open[depth]
    }

    fn function(&mut self, words: &mut Words<'a>) -> Parsed {
        words.next();
        let Outline { name, arguments, result, .. } = outline(words)?;
        self.values.clear();
        self.enter("");
        self.b.begin_function(self.functions[name], result);
        arguments.into_iter().try_for_each(|(name, ty)| {
            let argument = self.b.argument(ty.ok_or_else(|| format!("`{name}` needs a type"))?);
            self.define((name, ty), argument)
        })
    }

    fn construct(&mut self, label: &'a str, words: &mut Words<'a>) -> Parsed {
        match words.next() {
            "block" => {
                self.enter(label);
                self.b.begin_block();
            }
            "if" => {
                let condition = self.value(words)?;
                self.enter(label).awaits_else = true;
                self.b.begin_if(condition);
            }
            "loop" => {
                let params = words.list(|words| {
                    let param = definition(words)?;
                    words.expect("=")?;
                    Ok((param, self.value(words)?))
                })?;
                let (params, initial): (Vec<_>, Vec<_>) = params.into_iter().unzip();
                self.enter(label).params = Some(params.len());
                self.b.begin_loop(&initial);
                self.define_merged(&params)?;
            }
            other => return Err(format!("expected `block`, `if` or `loop`, found `{other}`")),
        }
        words.expect("{")
    }

    fn close(&mut self, words: &mut Words<'a>) -> Parsed {
        words.next();
        let Some(mut open) = self.open.pop() else { return Ok(()) };
        if std::mem::take(&mut open.awaits_else) {
            self.open.push(open);
            self.b.begin_else();
            return words.expect("else").and_then(|()| words.expect("{"));
        }
        let results = if words.take("->") { words.list(definition)? } else { Vec::new() };
        self.b.end_with(&open.arguments);
        self.define_merged(&results)
    }

    fn edge(&mut self, words: &mut Words<'a>) -> Parsed {
        let is_break = words.next() == "break";
        let name = words.name('^')?;
        let arguments = words.list(|words| self.value(words))?;
        let depth = self.open.iter().rposition(|open| open.label == name);
        let depth = depth.ok_or_else(|| format!("`{name}` is not an enclosing construct"))?;
        let open = &mut self.open[depth];
        let width = if is_break { Some(*open.width.get_or_insert(arguments.len())) } else { open.params };
        match width {
            None => return Err(format!("`{name}` is not a loop")),
            Some(width) if width != arguments.len() => {
                return Err(format!("the edge passes {} values where {width} are received", arguments.len()));
            }
            Some(_) if is_break => {
                open.arguments.extend(arguments);
                self.b.break_to(Label(depth as u32), &[]);
            }
            Some(_) => self.b.continue_to(Label(depth as u32), &arguments),
        }
        Ok(())
    }

    fn operation(&mut self, words: &mut Words<'a>, ty: Option<Type>) -> Parsed<Value> {
        let (op, mode) = words.read("an operation with its mode", |word| {
            let mut parts = word.split('.');
            let name = parts.next()?;
            let op = *Op::ALL.iter().find(|op| op.info().name == name && op.class() != Class::Control)?;
            Some((op, parse_mode(op, parts)?)).filter(|_| op != Op::Constant)
        })?;

        let mut inst = Inst::new(op, Type::VOID, [0; 3]).with_mode(mode);
        for slot in 0..op.value_count() {
            let omitted = matches!(op, Op::Atomic | Op::ImageAtomic) && slot == 2 && words.peek().is_empty();
            inst.args[slot] = if omitted { Value::NONE } else { self.value(words)? }.raw();
        }
        let mut list = Vec::new();
        for (kind, slot) in op.info().immediates.iter().zip(op.value_count()..) {
            inst.args[slot] = match kind {
                Immediate::Relation => words.read("a relation", parse_relation)?.into(),
                Immediate::Input => words.one_of("an input", Input::ALL, Input::name)? as u32,
                Immediate::ImageOperand => words.one_of("an operand", ImageOperand::ALL, ImageOperand::name)? as u32,
                Immediate::ImageRead => words.one_of("a kind of read", ImageRead::ALL, ImageRead::name)? as u32,
                Immediate::Interpolation => {
                    words.one_of("an interpolation", Interpolation::ALL, Interpolation::name)? as u32
                }
                Immediate::Memory => memory_id(words, &self.memories)?.0,
                Immediate::Function => words.read("a defined function", |name| self.functions.get(name))?.0,
                Immediate::List => {
                    while !words.peek().is_empty() {
                        list.push(self.value(words)?);
                    }
                    0
                }
                Immediate::Number | Immediate::Construct | Immediate::Edge => words.number()?,
            };
        }

        if op == Op::Call {
            return Ok(self.b.call(FunctionId(inst.immediate()), &list));
        }
        let ty = ty.or_else(|| self.implied_type(&inst, &list));
        inst.ty = ty.ok_or_else(|| format!("the result of {} needs a type", op.info().name))?;
        Ok(self.b.verbatim(inst, &list))
    }

    fn implied_type(&self, inst: &Inst, list: &[Value]) -> Option<Type> {
        let operand = |slot| self.b.ty(inst.arg(slot));
        Some(match (inst.op.info().signature, inst.op) {
            (Signature::Fixed(_, result), _) => result,
            (Signature::Int | Signature::Word | Signature::Bits | Signature::Shift | Signature::Float, _)
            | (_, Op::Opaque | Op::Insert | Op::FScale | Op::FirstLane) => operand(0),
            (Signature::IntTest | Signature::FloatTest, _) => Type::vector(Scalar::Bool, operand(0).components()),
            (_, Op::Select | Op::Atomic | Op::ImageAtomic) => operand(1),
            (_, Op::Extract) => Type::of(operand(0).scalar()),
            (_, Op::Vector) if list.len() <= Type::MAX_COMPONENTS as usize => {
                Type::vector(self.b.ty(*list.first()?).scalar(), list.len() as u32)
            }
            (_, Op::With | Op::Place | Op::Element) => Type::POINTER,
            (_, Op::Store | Op::ImageWrite) => Type::VOID,
            (_, Op::Ballot) => self.b.header.mask_type(),
            (_, Op::Input) => Input::ALL[inst.immediate() as usize].ty(),
            (_, Op::Varying) => Type::F32,
            (_, Op::LaneBit) => Type::BOOL,
            _ => return None,
        })
    }
}
