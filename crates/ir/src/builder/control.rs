//! Opens and closes constructs, and merges the values that their edges pass.

use super::Builder;
use crate::{Construct, FunctionId, Inst, Op, Type, Value};

/// An open construct, named by its depth. The function has depth zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label(pub u32);

/// The arm in which something was built.
#[derive(Clone, Copy, Debug)]
pub struct Scope(u32);

/// The state of one open construct.
#[derive(Default)]
struct Frame {
    construct: u32,
    outer_arm: u32,
    outer_essential: bool,
    /// The length of [`Nesting::assumed`] on entry.
    assumed: usize,
    breaks: Vec<Value>,
    /// One row for each break.
    arguments: Vec<Value>,
    /// A `break` or `continue` inside it goes no further out than this depth.
    outermost_target: u32,
}

#[derive(Default)]
pub(super) struct Nesting {
    /// Frames past `depth` are kept for their buffers.
    frames: Vec<Frame>,
    depth: usize,
    /// Whether each arm so far is still open, and so whether its values are visible.
    open: Vec<bool>,
    pub arm: u32,
    /// Whether the innermost construct has had an effect so far.
    pub essential: bool,
    /// The `bool`s whose truth the enclosing branches have settled.
    pub assumed: Vec<Value>,
    merged: Vec<Value>,
    kept_columns: Vec<usize>,
}

impl Nesting {
    pub fn clear(&mut self) {
        self.depth = 0;
        self.open.clear();
        self.assumed.clear();
    }

    #[inline]
    pub fn is_open(&self, arm: u32) -> bool {
        self.open[arm as usize]
    }

    fn open_arm(&mut self) {
        self.arm = self.open.len() as u32;
        self.open.push(true);
    }

    fn innermost(&mut self) -> &mut Frame {
        &mut self.frames[self.depth - 1]
    }
}

impl Builder {
    /// Begins the body of a declared function. Follow it with [`argument`](Self::argument)s.
    pub fn begin_function(&mut self, function: FunctionId, result: Type) {
        let start = Value::at(self.insts.len());
        let declaration = &mut self.module.functions[function.0 as usize];
        (declaration.start, declaration.result) = (start, result);
        self.open(Inst::new(Op::Function, result, [self.next_construct(), function.0, 0]));
    }

    /// Changes the result type of a function that has not been called yet.
    pub fn redeclare_function(&mut self, function: FunctionId, result: Type) {
        self.module.functions[function.0 as usize].result = result;
    }

    /// Declares the next argument of the function just begun.
    pub fn argument(&mut self, ty: Type) -> Value {
        let number = self.insts.last().filter(|last| last.op == Op::Argument).map_or(0, |last| last.args[0] + 1);
        self.append(Inst::new(Op::Argument, ty, [number, 0, 0]), u32::MAX)
    }

    /// Opens a block.
    pub fn begin_block(&mut self) -> Label {
        self.open(Inst::new(Op::Block, Type::VOID, [self.next_construct(), 0, 0]))
    }

    /// Opens the first arm of an `if`. Both arms must be built.
    pub fn begin_if(&mut self, condition: Value) -> Label {
        let condition = self.known(condition);
        let label = self.open(Inst::new(Op::If, Type::VOID, [condition.raw(), self.next_construct(), 0]));
        self.assume(condition, true);
        label
    }

    /// Moves on to the second arm of the innermost `if`.
    pub fn begin_else(&mut self) {
        self.close_arm();
        let id = self.nesting.innermost().construct;
        let middle = self.append(Inst::new(Op::Else, Type::VOID, [id, 0, 0]), 0);
        self.module.constructs[id as usize].middle = middle;
        self.nesting.open_arm();
        self.assume(self.inst(self.constructs[id as usize].start).arg(0), false);
    }

    /// Opens a loop with one param for each initial value; [`merged`](Self::merged) gives them.
    pub fn begin_loop(&mut self, initial: &[Value]) -> Label {
        let id = self.next_construct();
        let list = self.add_known_list(initial);
        let label = self.open(Inst::new(Op::Loop, Type::VOID, [id, list, 0]));
        self.module.constructs[id as usize].last_continue = self.constructs[id as usize].start.raw();
        self.nesting.essential = true;
        self.nesting.merged.clear();
        for (position, &value) in initial.iter().enumerate() {
            let param = self.append(Inst::new(Op::Param, self.ty(value), [id, position as u32, 0]), u32::MAX);
            self.nesting.merged.push(param);
        }
        label
    }

    /// Ends the arm by leaving the construct `label`, which gets these results.
    pub fn break_to(&mut self, label: Label, arguments: &[Value]) {
        for &argument in arguments {
            let argument = self.known(argument);
            self.nesting.frames[label.0 as usize].arguments.push(argument);
        }
        // The list waits for the end, when it is clear which values differ between edges.
        let edge = self.append_edge(Op::Break, label, 0);
        self.nesting.frames[label.0 as usize].breaks.push(edge);
    }

    /// Ends the arm by starting another round of the loop `label`, with these params.
    pub fn continue_to(&mut self, label: Label, arguments: &[Value]) {
        let list = self.add_known_list(arguments);
        self.append_edge(Op::Continue, label, list);
    }

    /// [`break_to`](Self::break_to) or [`continue_to`](Self::continue_to), as `op` says.
    pub fn jump(&mut self, op: Op, label: Label, arguments: &[Value]) {
        if op == Op::Break { self.break_to(label, arguments) } else { self.continue_to(label, arguments) }
    }

    /// The current arm.
    pub fn scope(&self) -> Scope {
        Scope(self.nesting.arm)
    }

    /// Whether what was built in an arm of this module is still visible.
    pub fn sees(&self, Scope(arm): Scope) -> bool {
        self.nesting.is_open(arm)
    }

    /// Whether the current arm has its last instruction.
    pub fn arm_has_ended(&self) -> bool {
        self.insts.last().is_some_and(|last| matches!(last.op, Op::Break | Op::Continue | Op::Return | Op::Unreachable))
    }

    /// Ends the arm by leaving the function. The value is [`Value::NONE`] if it has no result.
    pub fn return_value(&mut self, value: Value) {
        self.nesting.innermost().outermost_target = 0;
        self.append(Inst::of(Op::Return, Type::VOID, [value]), 0);
    }

    /// Ends an arm that no lane reaches the end of.
    pub fn unreachable(&mut self) {
        self.append(Inst::new(Op::Unreachable, Type::VOID, [0; 3]), 0);
    }

    /// Closes the innermost construct, and says whether any `break` leaves it.
    ///
    /// If one does, [`merged`](Self::merged) gives the results. If none does, the arm around it has been ended.
    pub fn end(&mut self) -> bool {
        let arguments = std::mem::take(&mut self.nesting.innermost().arguments);
        let reached = self.close(&arguments, true);
        self.nesting.frames[self.nesting.depth].arguments = arguments;
        reached
    }

    /// As [`end`](Self::end), with one row of arguments for each `break`, given only now.
    pub(crate) fn end_with(&mut self, arguments: &[Value]) -> bool {
        self.close(arguments, false)
    }

    /// The params of the loop just opened, or the results of the construct just closed.
    #[inline]
    pub fn merged(&self) -> &[Value] {
        &self.nesting.merged
    }

    fn next_construct(&self) -> u32 {
        self.constructs.len() as u32
    }

    fn open(&mut self, inst: Inst) -> Label {
        let construct = self.next_construct();
        let start = self.append(inst, 0);
        let parts = Construct { start, middle: start, end: start, essential: false, last_break: 0, last_continue: 0 };
        self.module.constructs.push(parts);

        let nesting = &mut self.nesting;
        if nesting.depth == nesting.frames.len() {
            nesting.frames.push(Frame::default());
        }
        let label = Label(nesting.depth as u32);
        let frame = &mut nesting.frames[nesting.depth];
        frame.construct = construct;
        frame.outer_arm = nesting.arm;
        frame.outer_essential = std::mem::take(&mut nesting.essential);
        frame.assumed = nesting.assumed.len();
        frame.outermost_target = label.0;
        frame.breaks.clear();
        frame.arguments.clear();
        nesting.depth += 1;
        nesting.open_arm();
        label
    }

    fn close_arm(&mut self) {
        self.nesting.open[self.nesting.arm as usize] = false;
        let keep = self.nesting.innermost().assumed;
        for value in self.nesting.assumed.drain(keep..) {
            self.notes[value.index()].known = value;
        }
    }

    fn add_known_list(&mut self, values: &[Value]) -> u32 {
        let list = self.add_list(values);
        for slot in list as usize + 1..self.lists.len() {
            self.module.lists[slot] = self.known(self.lists[slot]);
        }
        list
    }

    fn append_edge(&mut self, op: Op, label: Label, list: u32) -> Value {
        let innermost = self.nesting.innermost();
        innermost.outermost_target = innermost.outermost_target.min(label.0);
        let id = self.nesting.frames[label.0 as usize].construct;
        let position = self.insts.len() as u32;
        let target = &mut self.module.constructs[id as usize];
        let last = if op == Op::Break { &mut target.last_break } else { &mut target.last_continue };
        let previous = std::mem::replace(last, position);
        self.append(Inst::new(op, Type::VOID, [id, list, previous]), 0)
    }

    fn close(&mut self, arguments: &[Value], may_select: bool) -> bool {
        self.close_arm();
        self.nesting.merged.clear();
        self.nesting.depth -= 1;
        let depth = self.nesting.depth;
        let frame = &mut self.nesting.frames[depth];
        let breaks = std::mem::take(&mut frame.breaks);
        let (id, outermost_target) = (frame.construct, frame.outermost_target);
        let essential = self.nesting.essential || (outermost_target as usize) < depth;
        self.nesting.essential = essential || frame.outer_essential;
        self.nesting.arm = frame.outer_arm;
        if depth > 0 {
            let outer = self.nesting.innermost();
            outer.outermost_target = outer.outermost_target.min(outermost_target);
        }

        let start = self.constructs[id as usize].start;
        let opener = self.inst(start);
        if opener.op == Op::Block && breaks.iter().all(|edge| edge.index() == self.insts.len() - 1) {
            // A block that is left at its end, or not at all, is straight code.
            for marker in breaks.iter().chain([&start]) {
                self.module.insts[marker.index()] = Inst::new(Op::Nop, Type::VOID, [0; 3]);
            }
            self.nesting.merged.extend_from_slice(arguments);
        } else {
            let end = self.append(Inst::new(Op::End, Type::VOID, [id, 0, 0]), 0);
            let construct = &mut self.module.constructs[id as usize];
            (construct.end, construct.essential) = (end, essential);
            if opener.op != Op::If {
                construct.middle = end;
            }
            if opener.op == Op::Loop {
                self.study_params(start);
            }
            if !breaks.is_empty() {
                self.merge(&opener, &breaks, arguments, may_select);
            } else if depth > 0 {
                self.unreachable();
            }
        }
        let reached = !breaks.is_empty();
        self.nesting.frames[depth].breaks = breaks;
        reached
    }

    /// Notes for the next pass what could not be known at the top of the loop.
    fn study_params(&mut self, start: Value) {
        let opener = self.inst(start);
        for position in 0..self.list(&opener).len() {
            let (param, initial) = (Value::at(start.index() + 1 + position), self.list(&opener)[position]);
            if self.incoming(&self.inst(param)).all(|value| value == param || value == initial) {
                self.module.insts[param.index()].mode = Inst::INVARIANT;
            }
            let zeros = self.incoming(&self.inst(param)).map(|value| self.low_zeros_given(value, param)).min();
            self.module.insts[param.index()].args[2] = zeros.unwrap_or(0);
        }
    }

    /// Makes a `result` for each column of `arguments` that cannot be told from outside the construct.
    fn merge(&mut self, opener: &Inst, breaks: &[Value], arguments: &[Value], may_select: bool) {
        let Construct { start, middle, .. } = *self.construct(opener);
        let width = arguments.len() / breaks.len();
        let is_if = opener.op == Op::If;
        let selects = may_select && is_if && matches!(breaks, [first, second] if *first < middle && middle < *second);
        let outside = |value: Value| value < start || value.is_constant();

        self.nesting.kept_columns.clear();
        for column in 0..width {
            let first = arguments[column];
            let values = || arguments[column..].iter().step_by(width).copied();
            let merged = if outside(first) && values().all(|value| value == first) {
                first
            } else if selects && values().all(outside) {
                // Nothing may come between the results, so the select waits.
                Value::NONE
            } else {
                let position = self.nesting.kept_columns.len() as u32;
                self.nesting.kept_columns.push(column);
                let possible_bits = values().fold(0, |bits, value| bits | self.possible_bits(value));
                self.append(Inst::new(Op::Result, self.ty(first), [opener.immediate(), position, 0]), possible_bits)
            };
            self.nesting.merged.push(merged);
        }

        for (row, edge) in breaks.iter().enumerate() {
            self.module.insts[edge.index()].args[1] = self.lists.len() as u32;
            self.module.lists.push(Value::at(self.nesting.kept_columns.len()));
            self.module.lists.extend(self.nesting.kept_columns.iter().map(|column| arguments[row * width + column]));
        }

        if selects {
            for column in 0..width {
                if self.nesting.merged[column] == Value::NONE {
                    let selected = self.select(opener.arg(0), arguments[column], arguments[width + column]);
                    self.nesting.merged[column] = selected;
                }
            }
        } else if let ([only], true) = (breaks, is_if) {
            self.assume(opener.arg(0), *only < middle);
        }
    }
}
