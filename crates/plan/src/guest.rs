//! What a front end says about its descriptors.

use std::ops::{Deref, DerefMut};

use shaderlift_ir::{Builder, FunctionId, Helpers, Inst, MemoryId, Module, Op, Type, Value};
use shaderlift_target::Profile;

use crate::heap::Search;
use crate::{Binding, Kind};

/// The meaning of one guest's descriptors, and of the accesses that go `through` them.
pub trait Guest: Send + Sync {
    /// How an access uses each of its descriptors, in the order of their words. Its values belong to `module`.
    fn uses(&self, module: &Module, request: &Request) -> [Option<Use>; 2];

    /// Gives the key of a descriptor: all of it that the code for this use depends on, and no more.
    ///
    /// A descriptor of zeros must have the key zero, and a flawed one is replaced by that. A buffer's key has 63
    /// bits, and [`extent`](Self::extent) has been applied to its binding.
    fn key(&self, usage: &Use, binding: &Binding) -> Result<u64, Flaw>;

    /// The guest address and size of the memory that a buffer's descriptor names.
    fn extent(&self, usage: &Use, descriptor: &[u32]) -> (u64, u64);

    /// Builds an access, and gives its result. A descriptor that is not bound is known only when the shader runs.
    ///
    /// With nothing bound, an invariant load must come out as straight-line code, because plans evaluate it.
    fn expand(&self, x: &mut Expander, request: &Request, bound: [Option<Bound>; 2]) -> Value;

    /// Builds the arguments and body of a function that [`Expander::function`] named, and gives its result.
    fn build_function(&self, x: &mut Expander, name: u64) -> Value;
}

/// A `load`, `store` or `atomic` whose pointer is a `through`.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    /// The access. Its first operand is the pointer.
    pub access: Inst,
    /// The front end's number for the kind of access.
    pub form: u32,
    /// Where this is false, nothing is accessed and the result may be anything.
    pub guard: Value,
    /// The words of the descriptors, then [`Value::NONE`].
    pub descriptors: [Value; 15],
    /// The arguments, then [`Value::NONE`].
    pub arguments: [Value; 15],
}

impl Request {
    /// Takes an access apart, if it goes through descriptors.
    pub(crate) fn of(module: &Module, access: Inst) -> Option<Self> {
        let pointer = module.inst(access.arg(0));
        if pointer.op != Op::Through {
            return None;
        }
        let lists = [0, 2].map(|slot| match module.inst(pointer.arg(slot)) {
            vector if vector.op == Op::Vector => module.list(&vector),
            _ => &[],
        });
        let form = module.bits(*lists[0].first()?)? as u32;
        let [descriptors, arguments] =
            lists.map(|list| std::array::from_fn(|position| list.get(position + 1).copied().unwrap_or(Value::NONE)));
        Some(Self { access, form, guard: pointer.arg(1), descriptors, arguments })
    }
}

/// How a shader uses a descriptor. Uses of the same words with equal `kind` and `variant` share a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    /// What the host binds.
    pub kind: Kind,
    /// The number of words in the descriptor.
    pub words: u8,
    /// The front end's reason for another binding, such as the dimensions that an image is seen with.
    pub variant: u32,
    /// The front end's flags. A slot has those of all its uses.
    pub flags: u32,
    /// The end of the bytes that are accessed at fixed offsets. A slot has the largest.
    pub reach: u32,
    /// Whether the shader reads it.
    pub reads: bool,
    /// Whether the shader writes it.
    pub writes: bool,
    /// A sampled image is to be a storage image if the shader writes through the same descriptor.
    pub follows_writes: bool,
}

impl Use {
    /// A use that reads, with no variant, flags or reach.
    pub const fn reading(kind: Kind, words: u8) -> Self {
        Self { kind, words, variant: 0, flags: 0, reach: 0, reads: true, writes: false, follows_writes: false }
    }

    pub(crate) fn can_include(&self, other: &Self) -> bool {
        let follows = |read: &Self, write: &Self| read.follows_writes && write.kind == Kind::StorageImage;
        self.variant == other.variant && (self.kind == other.kind || follows(self, other) || follows(other, self))
    }

    pub(crate) fn include(&mut self, other: &Self) {
        if other.kind == Kind::StorageImage {
            self.kind = other.kind;
        }
        self.flags |= other.flags;
        self.reach = self.reach.max(other.reach);
        self.reads |= other.reads;
        self.writes |= other.writes;
    }
}

/// Why a descriptor is garbage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flaw {
    /// The word that shows it.
    pub word: u32,
    /// What is wrong, as in "its type is not an image's".
    pub reason: &'static str,
}

/// A descriptor that the module is specialised for.
#[derive(Clone, Copy, Debug)]
pub struct Bound {
    /// What [`Guest::key`] gave.
    pub key: u64,
    /// All uses of the slot together.
    pub usage: Use,
    /// The binding number in the IR.
    pub binding: u32,
    /// For a buffer that is not empty, its memory. It starts at the descriptor's address, rounded down to
    /// [`Expander::alignment`].
    pub memory: Option<MemoryId>,
}

/// The builder, which it dereferences to, while accesses are expanded.
pub struct Expander<'a> {
    /// The builder.
    pub b: &'a mut Builder,
    /// The device.
    pub profile: &'a Profile,
    /// What the guest address at which a buffer's binding starts is a multiple of.
    pub alignment: u32,
    pub(crate) shared: &'a mut Shared,
}

/// What the accesses of one module share.
#[derive(Default)]
pub(crate) struct Shared {
    pub functions: Helpers<u64>,
    pub searches: Vec<Search>,
}

impl Expander<'_> {
    /// A function that all accesses share, which [`Guest::build_function`] will build from its name.
    pub fn function(&mut self, name: u64, result: Type, pure: bool) -> FunctionId {
        self.shared.functions.function(self.b, name, result, pure)
    }

    /// As [`Builder::repeat`], for a body that calls functions.
    pub fn repeat_with<const N: usize>(
        &mut self,
        initial: [Value; N],
        body: impl FnOnce(&mut Expander, [Value; N]) -> (Value, [Value; N]),
    ) -> [Value; N] {
        let Self { b, profile, alignment, shared } = self;
        b.repeat(initial, |b, params| body(&mut Expander { b, profile, alignment: *alignment, shared }, params))
    }
}

impl Deref for Expander<'_> {
    type Target = Builder;

    #[inline]
    fn deref(&self) -> &Builder {
        self.b
    }
}

impl DerefMut for Expander<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Builder {
        self.b
    }
}
