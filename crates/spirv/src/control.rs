//! Turns functions and constructs into blocks, with as few labels and phis as SPIR-V allows.

use shaderlift_ir::{Construct, FunctionId, Inst, Module, Op, Value};

use crate::grammar::{FunctionControl, Opcode};
use crate::section::MAX_WORDS;
use crate::{Emitter, Id, plain_condition};

/// The deepest nesting that SPIR-V allows.
const MAX_DEPTH: usize = 1023;
/// The length of a phi in a loop's header, which has one edge from outside and one from inside.
const HEADER_PHI_WORDS: usize = 7;

/// The blocks of an open construct.
#[derive(Clone, Copy, Default)]
struct Frame {
    construct: u32,
    /// Where a `break` goes. An `if` has none when one arm leaves at once, for the other can then simply run on.
    merge: Id,
    /// The block of an `if`'s second arm, if it needs one.
    second_arm: Id,
    header: Id,
    /// Where a `continue` goes.
    latch: Id,
    /// The position of the header's phis in the code.
    phis: usize,
    /// The depth of the innermost loop, this construct included, or zero.
    innermost_loop: usize,
    /// Likewise of the innermost loop or block.
    innermost_breakable: usize,
}

#[derive(Default)]
pub struct Flow {
    frames: Vec<Frame>,
    functions: Vec<Id>,
    signature: Vec<Id>,
    /// The block being written, or zero after its last instruction.
    block: Id,
    first_block: Id,
    /// The depth of the loop whose header is the current block, or zero.
    open_header: usize,
}

/// The id of something that a function computed, and the block that did.
#[derive(Clone, Copy, Default)]
pub struct Computed {
    pub id: Id,
    block: Id,
}

impl Flow {
    pub fn start(&mut self, module: &Module) {
        self.frames.clear();
        self.functions.clear();
        self.functions.resize(module.functions().len(), 0);
        self.open_header = 0;
    }

    pub fn computed_here(&self, id: Id) -> Computed {
        Computed { id, block: self.block }
    }

    /// Whether the current block is sure to come after the one that computed something.
    pub fn can_reuse(&self, computed: Computed) -> bool {
        computed.block == self.block || computed.block == self.first_block
    }

    fn innermost(&self) -> Frame {
        self.frames.last().copied().unwrap_or_default()
    }
}

impl Emitter<'_> {
    /// Writes a control instruction, and gives the position to go on from.
    pub(crate) fn control(&mut self, at: Value, inst: &Inst) -> usize {
        match inst.op {
            Op::Function | Op::Block | Op::If | Op::Loop if !self.live.is_live(at) => {
                return self.module.construct(inst).end.index() + 1;
            }
            Op::Function => self.function(at, inst),
            Op::Block => self.block(inst),
            Op::If => self.selection(at, inst),
            Op::Loop => self.loop_header(inst),
            Op::Else => self.label(self.flow.innermost().second_arm),
            Op::End => self.end(at, inst),
            // An `if` has already branched for an arm that is nothing but its exit.
            Op::Break | Op::Continue if self.ids[at.index()] == 0 => self.exit(at, inst),
            Op::Return if inst.arg(0) == Value::NONE => self.terminate(Opcode::Return, []),
            Op::Return => {
                let value = self.id(inst.arg(0));
                self.terminate(Opcode::ReturnValue, [value]);
            }
            Op::Unreachable if self.flow.block != 0 => self.terminate(Opcode::Unreachable, []),
            _ => {}
        }
        at.index() + 1
    }

    pub(crate) fn function_id(&mut self, function: FunctionId) -> Id {
        if self.module.functions()[function.0 as usize].start.is_constant() {
            return self.globals.refuse("the function has no body");
        }
        let id = &mut self.flow.functions[function.0 as usize];
        if *id == 0 {
            *id = self.globals.new_id();
        }
        *id
    }

    fn function(&mut self, at: Value, inst: &Inst) {
        let arguments = self.module.insts()[at.index() + 1..].iter().take_while(|next| next.op == Op::Argument);
        let signature = std::iter::once(inst).chain(arguments).map(|part| self.globals.ty(part.ty));
        self.flow.signature.clear();
        self.flow.signature.extend(signature);
        let ty = self.globals.function_type(&self.flow.signature);
        let id = self.function_id(FunctionId(inst.args[1]));
        let is_outlined = self.module.functions()[inst.args[1] as usize].outlined;
        let control = if is_outlined { FunctionControl::DontInline as u32 } else { 0 };
        self.code.write(Opcode::Function, [self.flow.signature[0], id, control, ty]);
        for number in 1..self.flow.signature.len() {
            self.ids[at.index() + number] =
                self.typed_result(Opcode::FunctionParameter, self.flow.signature[number], []);
        }
        self.flow.first_block = self.globals.new_id();
        self.label(self.flow.first_block);
        self.flow.frames.push(Frame { construct: inst.immediate(), ..Frame::default() });
    }

    fn open(&mut self, inst: &Inst, blocks: Frame) {
        let (outer, depth) = (self.flow.innermost(), self.flow.frames.len());
        if depth > MAX_DEPTH {
            self.globals.refuse("constructs are nested more than 1,023 deep");
        }
        self.flow.frames.push(Frame {
            construct: inst.immediate(),
            innermost_loop: if inst.op == Op::Loop { depth } else { outer.innermost_loop },
            innermost_breakable: if inst.op == Op::If { outer.innermost_breakable } else { depth },
            ..blocks
        });
    }

    /// A switch with only a default is the one construct that can be left early without being a loop.
    fn block(&mut self, inst: &Inst) {
        let (body, merge, selector) = (self.globals.new_id(), self.globals.new_id(), self.globals.word(0));
        self.leave_header();
        self.code.write(Opcode::SelectionMerge, [merge, 0]);
        self.code.write(Opcode::Switch, [selector, body]);
        self.label(body);
        self.open(inst, Frame { merge, ..Frame::default() });
    }

    fn selection(&mut self, at: Value, inst: &Inst) {
        self.open(inst, Frame::default());
        let mut exits = [at, self.module.construct(inst).middle].map(|opener| self.lone_exit(opener));
        let leaves = exits.map(|exit| exit.is_some_and(|exit| self.module.inst(exit).immediate() != inst.immediate()));
        if leaves == [false; 2] {
            self.leave_header();
            let merge = self.globals.new_id();
            self.code.write(Opcode::SelectionMerge, [merge, 0]);
            self.flow.frames.last_mut().expect("it was just opened").merge = merge;
        }

        let mut targets = exits.map(|exit| exit.map_or(0, |exit| self.target(&self.module.inst(exit))));
        if targets[0] == targets[1] {
            // A phi could not tell two edges from one block apart.
            targets[1] = 0;
        }
        if targets.iter().all(|&target| target != 0) {
            self.make_header_the_latch(&mut targets);
        }
        let mut arms = [0; 2];
        for side in 0..2 {
            if targets[side] == 0 {
                arms[side] = self.globals.new_id();
                (targets[side], exits[side]) = (arms[side], None);
            }
        }
        for exit in exits.into_iter().flatten() {
            self.ids[exit.index()] = self.flow.block;
        }

        let (condition, swapped) = plain_condition(self.module, inst.arg(0));
        let condition = self.id(condition);
        let [yes, no] = if swapped { [targets[1], targets[0]] } else { targets };
        self.branch(Opcode::BranchConditional, [condition, yes, no]);
        self.label(arms[0]);
        self.flow.frames.last_mut().expect("it was just opened").second_arm = arms[1];
    }

    pub(crate) fn discard(&mut self, condition: Value) -> Id {
        let (condition, swapped) = plain_condition(self.module, condition);
        let (condition, [ends, merge]) = (self.id(condition), [(); 2].map(|()| self.globals.new_id()));
        let [yes, no] = if swapped { [merge, ends] } else { [ends, merge] };
        self.leave_header();
        self.code.write(Opcode::SelectionMerge, [merge, 0]);
        self.branch(Opcode::BranchConditional, [condition, yes, no]);
        self.label(ends);
        self.branch(Opcode::Kill, []);
        self.label(merge);
        0
    }

    /// The exit of the arm after `opener`, if the arm has no other code.
    fn lone_exit(&self, opener: Value) -> Option<Value> {
        for (position, inst) in self.module.insts().iter().enumerate().skip(opener.index() + 1) {
            match inst.op {
                Op::Break | Op::Continue => return Some(Value::at(position)),
                Op::Block | Op::If | Op::Loop | Op::Return | Op::Unreachable => break,
                Op::Vector if self.is_constant_vector(inst) => {}
                _ if self.live.is_live(Value::at(position)) => break,
                _ => {}
            }
        }
        None
    }

    fn loop_header(&mut self, inst: &Inst) {
        let [header, latch, merge] = [(); 3].map(|()| self.globals.new_id());
        let outside = self.flow.block;
        self.branch(Opcode::Branch, [header]);
        self.label(header);
        self.flow.open_header = self.flow.frames.len();
        self.open(inst, Frame { merge, header, latch, phis: self.code.len(), ..Frame::default() });
        for (param, initial) in self.module.transfers(inst) {
            if self.live.is_live(param) {
                let (Inst { ty, mode, .. }, initial) = (self.module.inst(param), self.id(initial));
                // The edge from the latch is filled in at the loop's end.
                self.ids[param.index()] = if mode == Inst::INVARIANT {
                    initial
                } else {
                    self.result(Opcode::Phi, ty, [initial, outside, 0, 0])
                };
            }
        }
    }

    /// Lets a loop be one block, if its header goes nowhere but round again or out.
    fn make_header_the_latch(&mut self, targets: &mut [Id]) {
        let frame = &mut self.flow.frames[self.flow.open_header];
        if let Some(back) = targets.iter_mut().find(|target| **target == frame.latch) {
            (*back, frame.latch) = (frame.header, frame.header);
        }
    }

    fn exit(&mut self, at: Value, inst: &Inst) {
        self.ids[at.index()] = self.flow.block;
        let mut target = [self.target(inst)];
        if target != [0] {
            self.make_header_the_latch(&mut target);
            self.branch(Opcode::Branch, target);
        }
    }

    /// The block that an exit goes to, or zero if it runs on past the end of its `if`.
    fn target(&mut self, exit: &Inst) -> Id {
        let innermost = self.flow.innermost();
        let named = |depth: usize| {
            Some(self.flow.frames[depth]).filter(|frame| depth != 0 && frame.construct == exit.immediate())
        };
        let target = if exit.op == Op::Continue {
            named(innermost.innermost_loop).map(|frame| frame.latch)
        } else {
            let depths = [self.flow.frames.len() - 1, innermost.innermost_breakable, innermost.innermost_loop];
            depths.into_iter().find_map(named).map(|frame| frame.merge)
        };
        target.unwrap_or_else(|| self.globals.refuse("it leaves more constructs than one branch may"))
    }

    fn end(&mut self, at: Value, inst: &Inst) {
        let frame = self.flow.frames.pop().expect("an end closes a construct");
        if self.flow.frames.is_empty() {
            return self.code.write(Opcode::FunctionEnd, []);
        }
        let construct = self.module.construct(inst);
        if frame.header != 0 {
            self.latch(&frame, construct);
        }
        self.label(frame.merge);
        for result in self.module.merges_after(at) {
            if self.live.is_live(result) {
                self.ids[result.index()] = self.join(result, self.module.breaks(construct));
            }
        }
    }

    fn latch(&mut self, frame: &Frame, construct: &Construct) {
        if frame.latch != frame.header {
            self.label(frame.latch);
        }
        let mut phi = frame.phis;
        for param in self.module.merges_after(construct.start) {
            if self.live.is_live(param) && self.module.inst(param).mode != Inst::INVARIANT {
                let next = self.join(param, self.module.continues(construct).filter(|&edge| edge != construct.start));
                phi += HEADER_PHI_WORDS;
                self.code[phi - 2..phi].copy_from_slice(&[next, frame.latch]);
            }
        }
        if frame.latch != frame.header {
            self.branch(Opcode::Branch, [frame.header]);
        }
    }

    /// What `edges` pass to a `param` or `result`, as one value.
    fn join(&mut self, merge: Value, edges: impl Iterator<Item = Value>) -> Id {
        let module = self.module;
        let Inst { ty, args: [_, position, _], .. } = module.inst(merge);
        let mut incoming = edges.map(|edge| (module.list(&module.inst(edge))[position as usize], edge));
        let (first, second) = match (incoming.next(), incoming.next()) {
            (Some(first), Some(second)) => (first, second),
            (only, _) => return self.id(only.map_or(merge, |(value, _)| value)),
        };
        let (ty, id) = (self.globals.ty(ty), self.globals.new_id());
        let start = self.code.begin(Opcode::Phi, [ty, id]);
        for (value, edge) in [first, second].into_iter().chain(incoming) {
            let pair = [self.id(value), self.ids[edge.index()]];
            self.code.extend(pair);
        }
        if self.code.len() - start > MAX_WORDS {
            return self.globals.refuse("more than 32,766 edges meet");
        }
        self.code.end(start);
        id
    }

    /// Begins a block, unless `block` is zero.
    fn label(&mut self, block: Id) {
        if block != 0 {
            self.code.write(Opcode::Label, [block]);
            self.flow.block = block;
        }
    }

    /// Ends the block with an instruction that may also end a loop's header.
    fn branch<const N: usize>(&mut self, opcode: Opcode, operands: [u32; N]) {
        if self.flow.open_header != 0 {
            let Frame { merge, latch, .. } = self.flow.frames[std::mem::take(&mut self.flow.open_header)];
            self.code.write(Opcode::LoopMerge, [merge, latch, 0]);
        }
        self.code.write(opcode, operands);
        self.flow.block = 0;
    }

    /// Moves on to a new block if the current one is a loop's header, which can only end in a plain branch.
    fn leave_header(&mut self) {
        if self.flow.open_header != 0 {
            let body = self.globals.new_id();
            self.branch(Opcode::Branch, [body]);
            self.label(body);
        }
    }

    fn terminate<const N: usize>(&mut self, opcode: Opcode, operands: [u32; N]) {
        self.leave_header();
        self.branch(opcode, operands);
    }
}
