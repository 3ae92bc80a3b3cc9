//! Writes a module from front to back, folding and numbering values on the way.

mod control;
mod fold;
mod known_bits;
mod logic;
mod shorthand;

use std::hint::select_unpredictable;
use std::ops::Deref;

pub use control::{Label, Scope};

use crate::{Class, Function, FunctionId, Header, Inst, Module, Op, Type, Value};

/// The number of recent instructions that value numbering remembers. A fixed table stays in the processor's cache
/// however large the shader is, and what it forgets costs only a repeated instruction.
const RECENT: usize = 1024;

/// What the builder has learnt about one instruction's result.
#[derive(Clone, Copy)]
struct Note {
    /// Those of the low 32 bits that can be set.
    possible_bits: u32,
    /// For a `bool`, the constant that it equals in the current arm, or else the value itself.
    known: Value,
}

#[derive(Clone, Copy, Default)]
struct Recent {
    /// More bits of the instruction's hash, mixed with the number of its module.
    tag: u32,
    value: u32,
    arm: u32,
}

/// Builds a [`Module`], which it dereferences to. Its buffers are reused from one module to the next.
pub struct Builder {
    module: Module,
    notes: Vec<Note>,
    recent: Box<[Recent; RECENT]>,
    modules_started: u32,
    origin: u32,
    nesting: control::Nesting,
}

impl Default for Builder {
    fn default() -> Self {
        Self {
            module: Module::default(),
            notes: Vec::new(),
            recent: Box::new([Recent::default(); RECENT]),
            modules_started: 0,
            origin: 0,
            nesting: control::Nesting::default(),
        }
    }
}

impl Deref for Builder {
    type Target = Module;

    #[inline]
    fn deref(&self) -> &Module {
        &self.module
    }
}

impl Builder {
    /// Starts an empty module whose entry point is declared but not begun.
    pub fn start(&mut self) {
        self.clear_code();
        let mut memories = std::mem::take(&mut self.module.header.memories);
        memories.clear();
        self.module.header = Header { memories, ..Header::default() };
        self.module.constants.clear();
        self.module.functions.clear();
        self.declare_function(Type::VOID, false);
    }

    /// Starts the module that replaces `source`, with the same header, constants and function ids.
    pub fn start_from(&mut self, source: &Module) {
        self.clear_code();
        let mut memories = std::mem::take(&mut self.module.header.memories);
        memories.clone_from(&source.header.memories);
        self.module.header = Header { memories, ..source.header };
        self.module.constants.copy_from(&source.constants);
        self.module.functions.clear();
        let declarations = source.functions.iter().map(|function| Function { start: Value::NONE, ..*function });
        self.module.functions.extend(declarations);
    }

    /// Moves the finished module into `module`, whose buffers the builder takes in exchange.
    pub fn finish_into(&mut self, module: &mut Module) {
        std::mem::swap(&mut self.module, module);
    }

    /// The header of the module being built.
    pub fn header_mut(&mut self) -> &mut Header {
        &mut self.module.header
    }

    /// Sets the guest offset that the next instructions come from.
    #[inline]
    pub fn set_origin(&mut self, offset: u32) {
        self.origin = offset;
    }

    /// Declares a function, whose body may be built after the current one.
    pub fn declare_function(&mut self, result: Type, pure: bool) -> FunctionId {
        self.module.functions.push(Function { result, pure, outlined: false, start: Value::NONE });
        FunctionId(self.module.functions.len() as u32 - 1)
    }

    /// Asks that calls of a function stay calls.
    pub fn outline(&mut self, function: FunctionId) {
        self.module.functions[function.0 as usize].outlined = true;
    }

    /// A scalar constant. Bits above the type's width are dropped.
    #[inline]
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.module.constants.intern(ty, bits)
    }

    /// Adds an instruction that has no list and is not control flow, or gives a value that equals it.
    ///
    /// An instruction with no result gives a value of type `void`.
    #[inline(always)]
    pub fn emit(&mut self, Inst { op, mode, ty, args: [a, b, c] }: Inst) -> Value {
        // An instruction that is written field by field and then copied whole stalls the processor, so the hot calls
        // take its fields in registers.
        self.emit_fields(op, ty, a, b, c, mode)
    }

    fn emit_fields(&mut self, op: Op, ty: Type, a: u32, b: u32, c: u32, mode: u8) -> Value {
        let class = op.class();
        // This puts a constant second, which is where the folds look for it.
        let swaps = (class == Class::Commutative) & (b < a);
        let (a, b) = select_unpredictable(swaps, (b, a), (a, b));
        let inst = Inst { op, mode, ty, args: [a, b, c] };
        let folded = match class {
            Class::Pure | Class::Commutative => self.fold(inst),
            Class::Approximate => None,
            _ => Some(self.emit_impure(inst)),
        };
        folded.unwrap_or_else(|| self.number(inst))
    }

    /// Adds an instruction as it is, with no attempt to fold or number it.
    #[inline(always)]
    pub(crate) fn keep(&mut self, inst: Inst) -> Value {
        self.nesting.essential |= inst.op.class() == Class::Effect;
        self.append(inst, self.possible_bits_of(inst))
    }

    /// A vector of scalars of one type; one component is that scalar itself.
    pub fn vector(&mut self, components: &[Value]) -> Value {
        let ty = Type::vector(self.ty(components[0]).scalar(), components.len() as u32);
        if let Some(whole) = self.fold_vector(ty, components) {
            return whole;
        }
        let list = self.add_list(components);
        self.append(Inst::new(Op::Vector, ty, [list, 0, 0]), u32::MAX)
    }

    /// Calls a declared function.
    pub fn call(&mut self, function: FunctionId, arguments: &[Value]) -> Value {
        let Function { result, pure, .. } = self.module.functions[function.0 as usize];
        let call = Inst::new(Op::Call, result, [function.0, self.add_list(arguments), 0]);
        if pure { self.append(call.with_mode(Inst::PURE), u32::MAX) } else { self.keep(call) }
    }

    /// Adds an instruction just as it is, with the `components` of a `vector`.
    pub(crate) fn verbatim(&mut self, mut inst: Inst, components: &[Value]) -> Value {
        if inst.op == Op::Vector {
            inst.args[0] = self.add_list(components);
        }
        self.nesting.essential |= inst.op.class() == Class::Effect;
        self.append(inst, u32::MAX)
    }

    /// Gives an equal instruction that is still visible, or else adds this one.
    #[inline(always)]
    fn number(&mut self, Inst { op, mode, ty, args: [a, b, c] }: Inst) -> Value {
        self.number_fields(op, ty, a, b, c, mode)
    }

    fn number_fields(&mut self, op: Op, ty: Type, a: u32, b: u32, c: u32, mode: u8) -> Value {
        let inst = Inst { op, mode, ty, args: [a, b, c] };
        let [a, b, c] = inst.args.map(u64::from);
        let head = inst.op as u64 | u64::from(inst.mode) << 8 | (inst.ty.index() as u64) << 16;
        let mixed = (head | a << 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ (b | c << 32);
        let hash = mixed.wrapping_mul(0xd6e8_feb8_6659_fd93);
        let (slot, tag) = ((hash >> (64 - RECENT.ilog2())) as usize, (hash >> 20) as u32 ^ self.modules_started);

        // An entry left by an earlier module cannot match: an equal instruction would have replaced it.
        let Recent { tag: found, value, arm } = self.recent[slot];
        if found == tag && self.module.insts.get(value as usize) == Some(&inst) && self.nesting.is_open(arm) {
            return self.notes[value as usize].known;
        }
        let possible_bits = self.possible_bits_of(inst);
        if possible_bits == 0 && inst.ty == Type::I32 {
            return Value::ZERO;
        }
        let value = self.append(inst, possible_bits);
        self.recent[slot] = Recent { tag, value: value.raw(), arm: self.nesting.arm };
        value
    }

    #[inline(always)]
    fn append(&mut self, inst: Inst, possible_bits: u32) -> Value {
        let value = Value::at(self.module.insts.len());
        self.module.insts.push(inst);
        self.module.origins.push(self.origin);
        self.module.used_ops |= 1 << inst.op as u8;
        self.module.used_scalars |= 1 << (inst.ty.index() & 15);
        self.notes.push(Note { possible_bits, known: value });
        value
    }

    fn add_list(&mut self, values: &[Value]) -> u32 {
        let start = self.module.lists.len() as u32;
        self.module.lists.push(Value::at(values.len()));
        self.module.lists.extend_from_slice(values);
        start
    }

    fn clear_code(&mut self) {
        self.module.clear_code();
        self.notes.clear();
        self.nesting.clear();
        self.modules_started = self.modules_started.wrapping_add(1);
        self.origin = 0;
    }
}
