//! A translated program and what describes it.

use crate::{Constants, Extent, FixedFunctions, Inst, Memory, MemoryId, Op, Scalar, Stage, Type, Value};

/// A position in [`Module::functions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionId(pub u32);

impl FunctionId {
    /// The entry point, which has no arguments and no result.
    pub const ENTRY: Self = Self(0);
}

/// What callers know of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Function {
    /// The type of its result.
    pub result: Type,
    /// A call has no effect but its result.
    pub pure: bool,
    /// It is so large that a driver should compile it once, and not again at each call.
    pub outlined: bool,
    /// Its `function` instruction, or none if it has no body because nothing calls it.
    pub start: Value,
}

/// Where the parts of a function, `block`, `if` or `loop` are.
#[derive(Clone, Copy, Debug)]
pub struct Construct {
    /// The instruction that opens it.
    pub start: Value,
    /// The `else` of an `if`; for other constructs the same as `end`.
    pub middle: Value,
    /// The instruction that closes it.
    pub end: Value,
    /// It matters even if its results do not: it has an effect, loops, or leaves by an outer label.
    pub essential: bool,
    pub(crate) last_break: u32,
    pub(crate) last_continue: u32,
}

/// What a module asks the host to do with the denormals of one float width.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Denormals {
    /// Nothing.
    #[default]
    Unspecified,
    /// Keep them.
    Keep,
    /// Flush them.
    Flush,
}

/// What a module asks of the host's native operations on one float width.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FloatControls {
    /// What becomes of denormals.
    pub denormals: Denormals,
    /// Rounding must be to nearest even.
    pub round_to_nearest: bool,
    /// Signed zeros, infinities and NaNs must be kept.
    pub keep_special_values: bool,
    /// `fma` is the host's instruction that is certain to be fused, not the one that may be.
    pub fused_fma: bool,
    /// The ban on fusing and reordering is stated once, not on each operation. All widths in use must agree.
    pub strict_by_default: bool,
}

/// What a module declares apart from its code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    /// The stage that runs it.
    pub stage: Stage,
    /// What that stage asks of the fixed functions.
    pub fixed: FixedFunctions,
    /// The number of lanes that wave operations span: the guest's, or after lowering the host's.
    pub wave_size: u32,
    /// The host must be told to reconverge lanes exactly where the constructs say.
    pub maximal_reconvergence: bool,
    /// The lanes of a wave never drift apart on the host, so a `wave_barrier` need only order accesses.
    pub lockstep_waves: bool,
    /// No fetch, write or atomic operation leaves its image, so the host need not check.
    pub images_in_range: bool,
    /// The host must give zero for an element past the end of a buffer, and drop a write there.
    pub robust_buffers: bool,
    /// The number of lanes in a group along each axis.
    pub group_size: [Extent; 3],
    /// The controls for `f16`, `f32` and `f64`.
    pub float_controls: [FloatControls; 3],
    /// The first byte and the end of a part of the first shared memory that the module is expected not to write.
    pub spare_shared: [u32; 2],
    /// Everything that pointers can name.
    pub memories: Vec<Memory>,
}

impl Default for Header {
    fn default() -> Self {
        Self {
            stage: Stage::Compute,
            fixed: FixedFunctions::default(),
            wave_size: 32,
            maximal_reconvergence: false,
            lockstep_waves: false,
            robust_buffers: false,
            images_in_range: false,
            group_size: [Extent::Fixed(1); 3],
            float_controls: Default::default(),
            spare_shared: [0; 2],
            memories: Vec::new(),
        }
    }
}

impl Header {
    /// Declares a memory.
    pub fn add_memory(&mut self, memory: Memory) -> MemoryId {
        self.memories.push(memory);
        MemoryId(self.memories.len() as u32 - 1)
    }

    /// The id of a memory, which is declared if it is new.
    pub fn declare(&mut self, memory: Memory) -> MemoryId {
        let found = self.memories.iter().position(|other| *other == memory);
        found.map_or_else(|| self.add_memory(memory), |position| MemoryId(position as u32))
    }

    /// The memory with this id.
    #[inline]
    pub fn memory(&self, id: MemoryId) -> Memory {
        self.memories[id.0 as usize]
    }

    /// The controls for a float type.
    pub fn float_controls_mut(&mut self, float: Scalar) -> &mut FloatControls {
        &mut self.float_controls[float as usize - Scalar::F16 as usize]
    }

    /// The type of a number with one bit for each lane.
    pub fn mask_type(&self) -> Type {
        if self.wave_size > 32 { Type::I64 } else { Type::I32 }
    }
}

/// An entry point with the functions that it calls. Dead instructions stay until the next pass.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// What it declares.
    pub header: Header,
    pub(crate) constants: Constants,
    pub(crate) functions: Vec<Function>,
    pub(crate) insts: Vec<Inst>,
    pub(crate) origins: Vec<u32>,
    pub(crate) constructs: Vec<Construct>,
    /// Each list is its length followed by its values.
    pub(crate) lists: Vec<Value>,
    pub(crate) used_ops: u128,
    pub(crate) used_scalars: u16,
}

const _: () = assert!(Op::ALL.len() <= u128::BITS as usize);

impl Module {
    /// All instructions in order.
    #[inline]
    pub fn insts(&self) -> &[Inst] {
        &self.insts
    }

    /// The constants.
    #[inline]
    pub fn constants(&self) -> &Constants {
        &self.constants
    }

    /// The functions.
    #[inline]
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// Takes back every request that calls stay calls.
    pub fn allow_inlining(&mut self) {
        self.functions.iter_mut().for_each(|function| function.outlined = false);
    }

    /// The instruction that defines `value`. A constant shows as [`Op::Constant`].
    #[inline]
    pub fn inst(&self, value: Value) -> Inst {
        match self.insts.get(value.raw() as usize) {
            Some(inst) => *inst,
            None => Inst::new(Op::Constant, self.constants.get(value).map_or(Type::VOID, |found| found.ty), [0; 3]),
        }
    }

    /// The type of `value`.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.inst(value).ty
    }

    /// The bits of `value`, if it is a constant.
    #[inline]
    pub fn bits(&self, value: Value) -> Option<u64> {
        self.constants.get(value).map(|constant| constant.bits)
    }

    /// The offset of the guest instruction that an instruction came from.
    #[inline]
    pub fn origin(&self, value: Value) -> u32 {
        self.origins[value.index()]
    }

    /// Whether any instruction, live or not, is one of `ops`.
    #[inline]
    pub fn uses_any(&self, ops: &[Op]) -> bool {
        self.used_ops & ops.iter().fold(0, |set, &op| set | 1 << op as u8) != 0
    }

    /// Whether any instruction, live or not, has a result made of `scalar`.
    #[inline]
    pub fn uses_scalar(&self, scalar: Scalar) -> bool {
        self.used_scalars >> scalar as u8 & 1 != 0
    }

    /// The memory that a `load`, `store` or `atomic` goes to. Descriptors lead to the guest's.
    #[inline]
    pub fn memory_of(&self, access: &Inst) -> Memory {
        let pointer = self.inst(access.arg(0));
        if pointer.op == Op::Through { Memory::Guest } else { self.header.memory(pointer.memory()) }
    }

    /// The values in the list of a `vector`, `call`, `loop`, `break` or `continue`.
    #[inline]
    pub fn list(&self, inst: &Inst) -> &[Value] {
        let start = inst.args[usize::from(inst.op != Op::Vector)] as usize;
        &self.lists[start + 1..][..self.lists[start].index()]
    }

    /// One more than the largest immediate that names a construct.
    pub fn construct_count(&self) -> usize {
        self.constructs.len()
    }

    /// Every construct with the immediate that names it, in order of their starts.
    pub fn constructs(&self) -> impl Iterator<Item = (usize, &Construct)> {
        self.constructs.iter().enumerate().filter(|(_, construct)| construct.start != construct.end)
    }

    /// The construct that a control instruction opens, closes, belongs to or goes to.
    #[inline]
    pub fn construct(&self, inst: &Inst) -> &Construct {
        &self.constructs[inst.immediate() as usize]
    }

    /// The `break`s from a construct, last first.
    #[inline]
    pub fn breaks(&self, construct: &Construct) -> impl Iterator<Item = Value> + use<'_> {
        self.edges(construct.last_break)
    }

    /// The edges to the top of a loop, last first: its `continue`s, then the `loop` itself.
    #[inline]
    pub fn continues(&self, construct: &Construct) -> impl Iterator<Item = Value> + use<'_> {
        self.edges(construct.last_continue)
    }

    /// What each edge passes to a `param` or `result`, last edge first.
    #[inline]
    pub fn incoming(&self, merge: &Inst) -> impl Iterator<Item = Value> + use<'_> {
        let construct = self.construct(merge);
        let last = if merge.op == Op::Param { construct.last_continue } else { construct.last_break };
        let position = merge.args[1] as usize;
        self.edges(last).map(move |edge| self.list(&self.insts[edge.index()])[position])
    }

    /// The `param`s or `result`s that receive the list of a `loop`, `continue` or `break`, each with its value.
    #[inline]
    pub fn transfers(&self, edge: &Inst) -> impl Iterator<Item = (Value, Value)> + use<'_> {
        let construct = self.construct(edge);
        let first = if edge.op == Op::Break { construct.end } else { construct.start }.index() + 1;
        self.list(edge).iter().enumerate().map(move |(position, &value)| (Value::at(first + position), value))
    }

    /// The `param`s after a `loop`, or the `result`s after an `end`.
    #[inline]
    pub fn merges_after(&self, marker: Value) -> impl Iterator<Item = Value> + use<'_> {
        let following = (marker.index() + 1..self.insts.len()).map(Value::at);
        following.take_while(|merge| matches!(self.insts[merge.index()].op, Op::Param | Op::Result))
    }

    #[inline]
    fn edges(&self, last: u32) -> impl Iterator<Item = Value> + use<'_> {
        // Position zero is always a `function`, so it can end the chain.
        let edge = |position| (position != 0).then_some(Value(position));
        std::iter::successors(edge(last), move |current| edge(self.insts[current.index()].args[2]))
    }

    pub(crate) fn clear_code(&mut self) {
        self.insts.clear();
        self.origins.clear();
        self.constructs.clear();
        self.lists.clear();
        self.used_ops = 0;
        self.used_scalars = 0;
    }
}
