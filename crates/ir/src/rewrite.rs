//! Copies the live part of a module into a builder, letting a pass replace instructions on the way.

use std::ops::Range;

use crate::{Builder, Class, FunctionId, Inst, Label, Liveness, Module, Op, Type, Value};

/// A rewrite in which any number of new values may stand for an old one. The [`Walker`] rebuilds the control flow.
///
/// Values given to these methods belong to the source module.
pub trait Pass {
    /// Rewrites a live instruction that is not control flow, or an `argument`, live or not.
    fn instruction(&mut self, b: &mut Builder, value: Value, inst: Inst);

    /// The new value for the operand of the `if` or `return` at `user`.
    fn operand(&mut self, b: &mut Builder, user: Value, operand: Value) -> Value;

    /// Appends the new values that an edge passes for `argument` to the `param` or `result` called `merge`.
    fn send(&mut self, b: &mut Builder, merge: Value, argument: Value, values: &mut Vec<Value>);

    /// Takes the new values of `merge` from the front of `values`, as many as [`send`](Self::send) appends.
    fn receive(&mut self, b: &mut Builder, merge: Value, values: &mut &[Value]);

    /// Builds what must come first in the entry point.
    fn enter(&mut self, _b: &mut Builder) {}

    /// Gets the chance to rewrite a whole live construct with its results, and says whether it did.
    fn construct(&mut self, _b: &mut Builder, _start: Value) -> bool {
        false
    }

    /// Opens the `if` at `start`, or a block if its condition is constant. Gives the label of its `break`s.
    #[inline]
    fn begin_if(&mut self, b: &mut Builder, _start: Value, condition: Value) -> Label {
        if condition.is_constant() { b.begin_block() } else { b.begin_if(condition) }
    }

    /// Builds the `break` or `continue` at `edge`. `labels` has the new label of each open source construct.
    #[inline]
    fn jump(&mut self, b: &mut Builder, _edge: Value, inst: &Inst, labels: &[Label], values: &mut Vec<Value>) {
        b.jump(inst.op, labels[inst.immediate() as usize], values);
    }

    /// Closes a construct as [`Builder::end`] does, and puts its results in `results`.
    #[inline]
    fn end(&mut self, b: &mut Builder, _inst: &Inst, _labels: &[Label], results: &mut Vec<Value>) -> bool {
        let reached = b.end();
        results.extend_from_slice(b.merged());
        reached
    }

    /// The new type of a function's result.
    fn result_type(&self, ty: Type) -> Type {
        ty
    }
}

/// Drives a [`Pass`]. It drops dead code, arms that cannot run, and params that never change.
#[derive(Default)]
pub struct Walker {
    /// The new label of each source construct that is open.
    labels: Vec<Label>,
    arms: Vec<Arm>,
    values: Vec<Value>,
}

#[derive(Clone, Copy)]
struct Arm {
    /// The position of the `else` or `end` that closes it.
    end: usize,
    /// It is the one arm of an `if` that can run, and has become a block.
    alone: bool,
}

impl Walker {
    /// Starts a new module in `b`, and rewrites every live function of `source` into it.
    pub fn module(&mut self, source: &Module, live: &Liveness, b: &mut Builder, pass: &mut impl Pass) {
        b.start_from(source);
        self.functions(source, live, b, pass);
    }

    /// As [`module`](Self::module), into a builder that has already been started from `source`.
    pub fn functions(&mut self, source: &Module, live: &Liveness, b: &mut Builder, pass: &mut impl Pass) {
        for (id, function) in source.functions.iter().enumerate() {
            b.redeclare_function(FunctionId(id as u32), pass.result_type(function.result));
        }
        self.range(source, live, 0..source.insts.len(), b, pass);
    }

    /// Rewrites a run of whole constructs and instructions, from which no edge leads out.
    pub fn range(
        &mut self,
        source: &Module,
        live: &Liveness,
        range: Range<usize>,
        b: &mut Builder,
        pass: &mut impl Pass,
    ) {
        self.labels.resize(source.constructs.len(), Label(0));
        self.arms.clear();
        self.arms.push(Arm { end: range.end, alone: false });
        let mut position = range.start;
        while position < range.end {
            let (value, inst) = (Value::at(position), source.insts[position]);
            position += 1;
            if inst.op.class() == Class::Control {
                b.set_origin(source.origin(value));
                position = self.control(source, live, value, b, pass);
            } else if live.is_live(value) {
                b.set_origin(source.origin(value));
                pass.instruction(b, value, inst);
            }
        }
    }

    /// Rewrites a control instruction, and gives the position to go on from.
    fn control(&mut self, source: &Module, live: &Liveness, at: Value, b: &mut Builder, pass: &mut impl Pass) -> usize {
        let inst = source.insts[at.index()];
        match inst.op {
            Op::Function | Op::Block | Op::If | Op::Loop => {
                if live.is_live(at) && !pass.construct(b, at) {
                    return self.open(source, live, at, b, pass);
                }
                return if b.arm_has_ended() { self.arm_end() } else { source.construct(&inst).end.index() + 1 };
            }
            Op::Else => {
                let end = source.construct(&inst).end.index();
                let arm = self.arms.last_mut().expect("an else is inside its if");
                if arm.alone {
                    return end;
                }
                arm.end = end;
                b.begin_else();
            }
            Op::End => {
                self.arms.pop();
                self.values.clear();
                if pass.end(b, &inst, &self.labels, &mut self.values) {
                    self.receive(source, live, at, b, pass);
                } else if b.arm_has_ended() {
                    return self.arm_end();
                }
            }
            Op::Break | Op::Continue => {
                self.send(source, live, &inst, b, pass);
                pass.jump(b, at, &inst, &self.labels, &mut self.values);
            }
            Op::Return => {
                let value = pass.operand(b, at, inst.arg(0));
                b.return_value(value);
            }
            Op::Unreachable => b.unreachable(),
            Op::Argument => pass.instruction(b, at, inst),
            _ => {}
        }
        at.index() + 1
    }

    fn open(&mut self, source: &Module, live: &Liveness, at: Value, b: &mut Builder, pass: &mut impl Pass) -> usize {
        let inst = source.insts[at.index()];
        let construct = source.construct(&inst);
        let mut arm = Arm { end: construct.middle.index(), alone: false };
        let mut next = at.index() + 1;
        self.labels[inst.immediate() as usize] = match inst.op {
            Op::Function => {
                b.begin_function(FunctionId(inst.args[1]), pass.result_type(inst.ty));
                if FunctionId(inst.args[1]) == FunctionId::ENTRY {
                    pass.enter(b);
                }
                Label(0)
            }
            Op::Loop => {
                self.send(source, live, &inst, b, pass);
                let label = b.begin_loop(&self.values);
                self.values.copy_from_slice(b.merged());
                self.receive(source, live, at, b, pass);
                self.forward_invariants(source, live, &inst, b, pass);
                label
            }
            Op::If => {
                let condition = pass.operand(b, at, inst.arg(0));
                let condition = b.known_truth(condition);
                arm.alone = condition.is_constant();
                if condition == Value::FALSE {
                    (next, arm.end) = (construct.middle.index() + 1, construct.end.index());
                }
                pass.begin_if(b, at, condition)
            }
            _ => b.begin_block(),
        };
        self.arms.push(arm);
        next
    }

    fn arm_end(&self) -> usize {
        self.arms.last().expect("the range itself is an arm").end
    }

    fn send(&mut self, source: &Module, live: &Liveness, edge: &Inst, b: &mut Builder, pass: &mut impl Pass) {
        self.values.clear();
        for (merge, argument) in source.transfers(edge) {
            if live.is_passed(source, merge) {
                pass.send(b, merge, argument, &mut self.values);
            }
        }
    }

    fn receive(&mut self, source: &Module, live: &Liveness, marker: Value, b: &mut Builder, pass: &mut impl Pass) {
        let mut values = self.values.as_slice();
        for merge in source.merges_after(marker) {
            if live.is_passed(source, merge) {
                pass.receive(b, merge, &mut values);
            }
        }
    }

    fn forward_invariants(
        &mut self,
        source: &Module,
        live: &Liveness,
        opener: &Inst,
        b: &mut Builder,
        pass: &mut impl Pass,
    ) {
        for (param, initial) in source.transfers(opener) {
            if live.is_live(param) && source.insts[param.index()].mode == Inst::INVARIANT {
                self.values.clear();
                pass.send(b, param, initial, &mut self.values);
                pass.receive(b, param, &mut self.values.as_slice());
            }
        }
    }
}

/// The new value for each instruction of a source module. Constants stand for themselves.
#[derive(Default)]
pub struct ValueMap(Vec<Value>);

impl ValueMap {
    /// Makes room for `source`. Entries are arbitrary until they are set.
    pub fn prepare(&mut self, source: &Module) {
        self.0.resize(source.insts.len(), Value::NONE);
    }

    /// The new value for `old`.
    #[inline]
    pub fn get(&self, old: Value) -> Value {
        // Constants and instructions alternate at random, so this must not be a branch.
        let mapped = self.0[std::hint::select_unpredictable(old.is_constant(), 0, old.index())];
        std::hint::select_unpredictable(old.is_constant(), old, mapped)
    }

    /// Sets the new value for the instruction `old`.
    #[inline]
    pub fn set(&mut self, old: Value, new: Value) {
        self.0[old.index()] = new;
    }
}

/// A rewrite in which one new value stands for each old one. [`OneToOne`] makes it a [`Pass`].
pub trait Lowering {
    /// Whether an `opaque` that says that a value is uniform stays. All others go.
    const KEEPS_UNIFORMITY: bool = false;

    /// Builds what replaces the source instruction `value`. The operands of `inst` are already new values.
    ///
    /// `b.emit(inst)` keeps it as it is. Instructions with lists are copied without coming here.
    fn lower(&mut self, b: &mut Builder, value: Value, inst: Inst) -> Value;

    /// Builds what must come first in the entry point.
    fn enter(&mut self, _b: &mut Builder) {}

    /// Whether [`lower`](Self::lower) might change an instruction. Others are copied, which is much quicker.
    #[inline]
    fn concerns(&self, _inst: &Inst) -> bool {
        true
    }

    /// The new type of values of type `ty`.
    fn lower_type(&self, ty: Type) -> Type {
        ty
    }

    /// The new value for an operand that is a constant.
    #[inline]
    fn lower_constant(&mut self, _b: &mut Builder, constant: Value) -> Value {
        constant
    }
}

/// Applies a [`Lowering`] to a module.
pub struct OneToOne<'a, L> {
    source: &'a Module,
    map: &'a mut ValueMap,
    lowering: &'a mut L,
}

impl<'a, L: Lowering> OneToOne<'a, L> {
    /// A pass over `source` that keeps its new values in `map`.
    pub fn new(source: &'a Module, map: &'a mut ValueMap, lowering: &'a mut L) -> Self {
        map.prepare(source);
        Self { source, map, lowering }
    }

    #[inline]
    fn get(&mut self, b: &mut Builder, old: Value) -> Value {
        if old.is_constant() { self.lowering.lower_constant(b, old) } else { self.map.get(old) }
    }
}

impl<L: Lowering> Pass for OneToOne<'_, L> {
    #[inline]
    fn instruction(&mut self, b: &mut Builder, value: Value, inst: Inst) {
        let new = match inst.op {
            Op::Vector | Op::Call => b.copy_listed(self.source, &inst, |b, operand| self.get(b, operand)),
            Op::Argument => b.argument(self.lowering.lower_type(inst.ty)),
            Op::Opaque if !(L::KEEPS_UNIFORMITY && inst.mode == Inst::UNIFORM) => self.get(b, inst.arg(0)),
            _ => {
                let mut has_new_constant = false;
                let new = inst.map_values(|old| {
                    let new = self.get(b, old);
                    has_new_constant |= new.is_constant() & (new != old);
                    new
                });
                if has_new_constant || self.lowering.concerns(&inst) {
                    self.lowering.lower(b, value, new)
                } else {
                    b.keep(new)
                }
            }
        };
        self.map.set(value, new);
    }

    fn enter(&mut self, b: &mut Builder) {
        self.lowering.enter(b);
    }

    fn operand(&mut self, b: &mut Builder, _: Value, operand: Value) -> Value {
        self.get(b, operand)
    }

    fn send(&mut self, b: &mut Builder, _: Value, argument: Value, values: &mut Vec<Value>) {
        values.push(self.get(b, argument));
    }

    fn receive(&mut self, b: &mut Builder, merge: Value, values: &mut &[Value]) {
        b.inherit_alignment(self.source, merge, values[0]);
        self.map.set(merge, values[0]);
        *values = &values[1..];
    }

    fn result_type(&self, ty: Type) -> Type {
        self.lowering.lower_type(ty)
    }
}

impl Builder {
    /// Gives `new` the alignment that was found for `merge`, if that is a param of `source` and has the same type.
    #[inline]
    pub fn inherit_alignment(&mut self, source: &Module, merge: Value, new: Value) {
        let old = source.inst(merge);
        if old.op == Op::Param && old.ty.scalar().is_int() && self.ty(new) == old.ty {
            self.promise_low_zeros(new, old.args[2]);
        }
    }

    /// Copies a `vector` or `call` of `source`, with each operand replaced.
    pub fn copy_listed(
        &mut self,
        source: &Module,
        inst: &Inst,
        mut replace: impl FnMut(&mut Self, Value) -> Value,
    ) -> Value {
        let list = source.list(inst);
        let mut operands = [Value::NONE; Type::MAX_COMPONENTS as usize];
        for (new, &old) in operands.iter_mut().zip(list) {
            *new = replace(self, old);
        }
        let operands = &operands[..list.len()];
        if inst.op == Op::Call { self.call(FunctionId(inst.immediate()), operands) } else { self.vector(operands) }
    }
}
