//! Follows one lane forwards from the middle of a module, along every path that it might take.
//!
//! What is known of each value is up to a [`Traveller`]. Where paths meet so does that knowledge, and a loop is gone
//! round until its params settle.

use shaderlift_ir::{Class, Inst, Liveness, Module, Op, Value};

/// Steps allowed for each instruction of the module. Loops inside loops could otherwise take exponential time.
const FUEL_PER_INSTRUCTION: usize = 32;

/// What is known of one value.
pub trait Knowledge: Copy + PartialEq + Default {
    /// What holds of a value that may come from either.
    fn meet(self, other: Self) -> Self;
}

/// Says what a lane makes of each instruction. Its methods give `None` to end the walk in failure.
pub trait Traveller<K> {
    fn operation(&mut self, known: &Known<K>, value: Value, inst: &Inst) -> Option<K>;

    /// Which arm the lane takes at an `if`, if that is known.
    fn branch(&mut self, known: &Known<K>, value: Value, inst: &Inst) -> Option<Option<bool>>;

    /// Whether the lane may take an edge or return.
    fn may_leave(&mut self, exit: &Inst) -> bool;

    /// What an edge passes to a param or result.
    fn passed(&mut self, known: &Known<K>, merge: Value, argument: Value) -> K;

    /// The `else` or `end` at which the walk is over.
    fn horizon(&self) -> Value;
}

/// The values that the current walk has computed. All others are as they were when it began.
#[derive(Default)]
pub struct Known<K> {
    /// Each has the number of the walk that set it, so that nothing needs clearing.
    entries: Vec<(u32, K)>,
    walk: u32,
    /// For each construct, the `else` or `end` of the arm that it stands in.
    arm_ends: Vec<Value>,
}

impl<K: Copy> Known<K> {
    #[inline]
    pub fn get(&self, value: Value) -> Option<K> {
        self.entries.get(value.raw() as usize).filter(|entry| entry.0 == self.walk).map(|entry| entry.1)
    }

    #[inline]
    pub fn set(&mut self, value: Value, knowledge: K) {
        if let Some(entry) = self.entries.get_mut(value.raw() as usize) {
            *entry = (self.walk, knowledge);
        }
    }

    /// Where the results of the construct that `inst` names go out of sight.
    pub fn arm_end(&self, inst: &Inst) -> Value {
        self.arm_ends[inst.immediate() as usize]
    }
}

#[derive(Clone, Copy, Default)]
struct Progress {
    walk: u32,
    enters_else: bool,
    has_results: bool,
    has_params: bool,
    params_changed: bool,
}

#[derive(Default)]
pub struct Route<K> {
    pub known: Known<K>,
    /// For each param and result, what the edges so far have in common.
    arriving: Vec<K>,
    progress: Vec<Progress>,
    /// The `else` and `end` of each construct around the one being prepared.
    open: Vec<(Value, Value)>,
    fuel: usize,
}

impl<K: Knowledge> Route<K> {
    /// Gets ready for up to one walk for each instruction of `module`.
    pub fn prepare(&mut self, module: &Module) {
        let size = module.insts().len();
        if self.known.walk.checked_add(size as u32).is_none() {
            *self = Self::default();
        }
        self.fuel = FUEL_PER_INSTRUCTION * size;
        grow(&mut self.known.entries, size, (0, K::default()));
        grow(&mut self.arriving, size, K::default());
        grow(&mut self.progress, module.construct_count(), Progress::default());
        grow(&mut self.known.arm_ends, module.construct_count(), Value::NONE);

        self.open.clear();
        for (id, construct) in module.constructs() {
            while self.open.pop_if(|outer| outer.1 < construct.start).is_some() {}
            let (middle, end) = self.open.last().copied().unwrap_or((construct.end, construct.end));
            self.known.arm_ends[id] = if construct.start < middle { middle } else { end };
            self.open.push((construct.middle, construct.end));
        }
    }

    /// Forgets the last walk.
    pub fn begin(&mut self) {
        self.known.walk += 1;
    }

    /// Walks from the instruction `first` to the traveller's horizon.
    #[inline]
    pub fn walk(&mut self, module: &Module, live: &Liveness, first: Value, lane: &mut impl Traveller<K>) -> Option<()> {
        let mut position = first.index();
        loop {
            self.fuel = self.fuel.checked_sub(1)?;
            let (value, inst) = (Value::at(position), &module.insts()[position]);
            position += 1;
            if inst.op.class() != Class::Control {
                if live.is_live(value) {
                    let knowledge = lane.operation(&self.known, value, inst)?;
                    self.known.set(value, knowledge);
                }
            } else if value >= lane.horizon() && !(inst.op == Op::End && self.progress(inst).params_changed) {
                return Some(());
            } else {
                position = self.control(module, live, value, lane)?.index() + 1;
            }
        }
    }

    /// Whether any path has come to the end of the construct that `inst` names, and is still there.
    pub fn has_arrived(&mut self, inst: &Inst) -> bool {
        self.progress(inst).has_results
    }

    /// What those paths have in common.
    pub fn arriving(&self, result: Value) -> K {
        self.arriving[result.index()]
    }

    fn progress(&mut self, inst: &Inst) -> &mut Progress {
        let progress = &mut self.progress[inst.immediate() as usize];
        if progress.walk != self.known.walk {
            *progress = Progress { walk: self.known.walk, ..Progress::default() };
        }
        progress
    }

    /// Handles a control instruction, and gives the instruction after which the lane goes on.
    #[inline]
    fn control(
        &mut self,
        module: &Module,
        live: &Liveness,
        value: Value,
        lane: &mut impl Traveller<K>,
    ) -> Option<Value> {
        let inst = &module.insts()[value.index()];
        let before = |marker: Value| Value::at(marker.index() - 1);
        match inst.op {
            Op::Block | Op::If | Op::Loop if !live.is_live(value) => return Some(module.construct(inst).end),
            Op::If => {
                let way = lane.branch(&self.known, value, inst)?;
                self.progress(inst).enters_else = way != Some(true);
                if way == Some(false) {
                    return Some(module.construct(inst).middle);
                }
            }
            Op::Else if !self.progress(inst).enters_else => return Some(before(module.construct(inst).end)),
            Op::Loop => {
                self.take_edge(module, live, inst, lane);
                self.progress(inst).params_changed = false;
            }
            Op::Break | Op::Continue => {
                lane.may_leave(inst).then_some(())?;
                self.take_edge(module, live, inst, lane);
            }
            Op::Return => lane.may_leave(inst).then_some(())?,
            Op::Param | Op::Result => self.known.set(value, self.arriving[value.index()]),
            Op::End => {
                let progress = self.progress(inst);
                if std::mem::take(&mut progress.params_changed) {
                    return Some(module.construct(inst).start);
                }
                progress.has_params = false;
                if !std::mem::take(&mut progress.has_results) {
                    return Some(before(self.known.arm_end(inst)));
                }
            }
            _ => {}
        }
        Some(value)
    }

    fn take_edge(&mut self, module: &Module, live: &Liveness, edge: &Inst, lane: &mut impl Traveller<K>) {
        let progress = self.progress(edge);
        let seen = if edge.op == Op::Break { &mut progress.has_results } else { &mut progress.has_params };
        let is_first = !std::mem::replace(seen, true);
        let mut changed = is_first;
        for (merge, argument) in module.transfers(edge).filter(|&(merge, _)| live.is_live(merge)) {
            let passed = lane.passed(&self.known, merge, argument);
            let arriving = &mut self.arriving[merge.index()];
            let met = if is_first { passed } else { arriving.meet(passed) };
            changed |= std::mem::replace(arriving, met) != met;
        }
        if edge.op != Op::Break {
            self.progress(edge).params_changed |= changed;
        }
    }
}

fn grow<T: Clone>(table: &mut Vec<T>, size: usize, filler: T) {
    table.resize(size.max(table.len()), filler);
}
