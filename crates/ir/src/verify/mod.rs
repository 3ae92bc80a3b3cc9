//! Checks that a module keeps the rules of the IR. Dead instructions are checked too.

mod images;
mod types;

use crate::text::Listing;
use crate::{Base, Class, Extent, FunctionId, Header, Inst, Memory, Module, Op, Output, Scalar, Stage, Type, Value};

/// A rule that a module breaks.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}, in `{text}`")]
pub struct VerifyError {
    /// The instruction at fault, or none for the header. Printing the module with `{:#}` names values by position.
    pub at: Value,
    /// That instruction in the text form.
    pub text: String,
    /// The rule.
    pub cause: String,
}

/// Gives the rule that is broken.
type Check<T = ()> = Result<T, String>;

macro_rules! ensure {
    ($condition:expr, $($cause:tt)*) => {
        if $condition {} else {
            return Err(format!($($cause)*));
        }
    };
}
use ensure;

/// Checks a module's header, types, scopes and control flow.
pub fn verify(module: &Module) -> Result<(), VerifyError> {
    let of_header = |cause| VerifyError { at: Value::NONE, text: "header".into(), cause };
    let of_inst = |at, cause| VerifyError { at, text: Listing::instruction(module, at), cause };

    check_header(&module.header).map_err(of_header)?;
    let mut verifier = Verifier { module, arm_of: Vec::new(), open: Vec::new(), nest: Vec::new(), calls: Vec::new() };
    for at in (0..module.insts.len()).map(Value::at) {
        verifier.instruction(at).map_err(|cause| of_inst(at, cause))?;
    }
    if let Some(&(start, _)) = verifier.nest.last() {
        return Err(of_inst(start, "the construct is never closed".into()));
    }
    if module.functions.first().is_none_or(|entry| entry.start == Value::NONE) {
        return Err(of_header("the entry point has no body".into()));
    }
    verifier.recursive_call().map_or(Ok(()), |call| Err(of_inst(call, "the call is recursive".into())))
}

fn check_header(header: &Header) -> Check {
    let lanes = header.wave_size;
    ensure!(lanes.is_power_of_two() && lanes <= 64, "the wave size {lanes} is not a power of two up to 64");
    ensure!(!header.group_size.contains(&Extent::Fixed(0)), "the group is empty");
    ensure!(header.stage != Stage::Mesh || !header.fixed.mesh_limits.contains(&0), "the mesh is empty");
    for memory in &header.memories {
        if let Memory::Output(Output { kind, number }) = *memory {
            ensure!(number < kind.count_in(header.stage), "the stage has no output {} {number}", kind.name());
        }
        if let Memory::Buffer(buffer) = memory
            && let Base::Stored { memory, offset } = buffer.base
        {
            let holder = header.memories.get(memory.0 as usize);
            ensure!(
                matches!(holder, Some(Memory::Buffer(holder)) if holder.read_only) && offset % 8 == 0,
                "the base of binding {} is not at a multiple of 8 in a read-only buffer",
                buffer.binding
            );
        }
    }
    Ok(())
}

fn ends_arm(op: Op) -> bool {
    matches!(op, Op::Break | Op::Continue | Op::Return | Op::Unreachable)
}

struct Verifier<'a> {
    module: &'a Module,
    /// The arm that holds each instruction so far.
    arm_of: Vec<usize>,
    /// Whether each arm so far is still open.
    open: Vec<bool>,
    /// The opening instruction and current arm of each open construct.
    nest: Vec<(Value, usize)>,
    /// The function that holds each call, and the call.
    calls: Vec<(usize, Value)>,
}

impl Verifier<'_> {
    fn instruction(&mut self, at: Value) -> Check {
        let module = self.module;
        let inst = module.inst(at);
        let previous = at.index().checked_sub(1).map(|position| module.insts[position].op);
        ensure!(self.nest.is_empty() == (inst.op == Op::Function), "code lies in functions, which do not nest");
        match (previous.is_some_and(ends_arm), matches!(inst.op, Op::Else | Op::End)) {
            (true, false) => return Err("the arm has already ended".into()),
            (false, true) => return Err("an arm must end with break, continue, return or unreachable".into()),
            _ => {}
        }

        let has_list = matches!(inst.op, Op::Vector | Op::Call | Op::Loop | Op::Break | Op::Continue);
        let list = if has_list { module.list(&inst) } else { &[] };
        inst.values().chain(list.iter().copied()).try_for_each(|operand| self.visible(operand))?;
        self.arm_of.push(self.nest.last().map_or(0, |&(_, arm)| arm));

        match inst.op.class() {
            Class::Control => self.control(at, &inst),
            _ if inst.op == Op::Call => self.call(at, &inst),
            class => {
                let in_entry = self.function().args[1] == FunctionId::ENTRY.0;
                ensure!(class != Class::Wave || in_entry, "only the entry point may have wave operations");
                types::check(module, &inst)
            }
        }
    }

    fn visible(&self, value: Value) -> Check {
        let visible = match value.is_constant() {
            true => value.index() < self.module.constants.count(),
            false => self.arm_of.get(value.index()).is_some_and(|&arm| self.open[arm]),
        };
        ensure!(visible, "an operand is not visible here");
        Ok(())
    }

    fn function(&self) -> Inst {
        self.module.inst(self.nest[0].0)
    }

    fn open_arm(&mut self, start: Value) {
        self.nest.push((start, self.open.len()));
        self.open.push(true);
    }

    fn close_arm(&mut self, inst: &Inst) -> Check<Value> {
        let start = self.module.construct(inst).start;
        let Some((_, arm)) = self.nest.pop_if(|innermost| innermost.0 == start) else {
            return Err("it does not belong to the innermost construct".into());
        };
        self.open[arm] = false;
        Ok(start)
    }

    fn control(&mut self, at: Value, inst: &Inst) -> Check {
        let module = self.module;
        match inst.op {
            Op::Function => {
                ensure!(module.functions[inst.args[1] as usize].start == at, "the function has two bodies");
                ensure!(inst.args[1] != FunctionId::ENTRY.0 || inst.ty == Type::VOID, "the entry point has a result");
                ensure!(inst.ty != Type::POINTER, "a pointer cannot leave a function");
                self.open_arm(at);
            }
            Op::Argument => {
                ensure!(self.function().args[1] != FunctionId::ENTRY.0, "the entry point has no arguments");
                follows(at, self.nest[0].0, inst.args[0])?;
                passable(inst.ty)?;
            }
            Op::Block => self.open_arm(at),
            Op::If => {
                types::expect("the condition", module.ty(inst.arg(0)), Type::BOOL)?;
                self.open_arm(at);
            }
            Op::Loop => {
                self.edge(inst)?;
                self.open_arm(at);
            }
            Op::Else => {
                let start = self.close_arm(inst)?;
                ensure!(module.inst(start).op == Op::If, "only an if has an else");
                ensure!(module.construct(inst).middle == at, "the if has more than two arms");
                self.open_arm(start);
            }
            Op::End => {
                let start = self.close_arm(inst)?;
                let construct = module.construct(inst);
                ensure!(construct.middle != start, "the if has no else");
                let goes_on = module.insts.get(at.index() + 1).is_some_and(|next| next.op != Op::Unreachable);
                let reached = module.breaks(construct).next().is_some();
                ensure!(reached || !goes_on || self.nest.is_empty(), "code follows a construct that no break leaves");
            }
            Op::Param => follows(at, module.construct(inst).start, inst.args[1])?,
            Op::Result => follows(at, module.construct(inst).end, inst.args[1])?,
            Op::Break | Op::Continue => {
                let start = module.construct(inst).start;
                let encloses = self.nest[1..].binary_search_by_key(&start, |&(start, _)| start).is_ok();
                ensure!(encloses, "the target is not an enclosing construct");
                ensure!(inst.op == Op::Break || module.inst(start).op == Op::Loop, "the target is not a loop");
                self.edge(inst)?;
            }
            Op::Return => types::expect("the returned value", module.ty(inst.arg(0)), self.function().ty)?,
            _ => {}
        }
        Ok(())
    }

    fn edge(&self, edge: &Inst) -> Check {
        let module = self.module;
        let construct = module.construct(edge);
        let marker = if edge.op == Op::Break { construct.end } else { construct.start };
        let (given, wanted) = (module.list(edge).len(), module.merges_after(marker).count());
        ensure!(given == wanted, "the edge passes {given} values where {wanted} are received");
        module.transfers(edge).try_for_each(|(merge, value)| {
            passable(module.ty(value))?;
            types::expect("a passed value", module.ty(value), module.ty(merge))
        })
    }

    fn call(&mut self, at: Value, inst: &Inst) -> Check {
        let module = self.module;
        let callee = module.functions[inst.immediate() as usize];
        ensure!(callee.start != Value::NONE, "the function has no body");
        types::expect("the result", inst.ty, callee.result)?;
        let arguments = module.insts[callee.start.index() + 1..].iter().take_while(|next| next.op == Op::Argument);
        let (given, wanted) = (module.list(inst).len(), arguments.clone().count());
        ensure!(given == wanted, "the call passes {given} arguments where {wanted} are taken");
        ensure!(given <= Type::MAX_COMPONENTS as usize, "the call has too many arguments");
        self.calls.push((self.function().args[1] as usize, at));
        let mut pairs = module.list(inst).iter().zip(arguments);
        pairs.try_for_each(|(&value, argument)| types::expect("an argument", module.ty(value), argument.ty))
    }

    /// Strikes out the functions that nothing calls any more. The calls that are left lie on or behind a cycle.
    fn recursive_call(&self) -> Option<Value> {
        let callee = |call| self.module.inst(call).immediate() as usize;
        let mut callers = vec![0; self.module.functions.len()];
        let mut callees = vec![Vec::new(); callers.len()];
        for &(caller, call) in &self.calls {
            callers[callee(call)] += 1;
            callees[caller].push(callee(call));
        }
        let mut uncalled: Vec<_> = (0..callers.len()).filter(|&function| callers[function] == 0).collect();
        while let Some(function) = uncalled.pop() {
            for &callee in &callees[function] {
                callers[callee] -= 1;
                uncalled.extend((callers[callee] == 0).then_some(callee));
            }
        }
        self.calls.iter().find(|&&(caller, _)| callers[caller] != 0).map(|&(_, call)| call)
    }
}

fn follows(at: Value, marker: Value, position: u32) -> Check {
    ensure!(at.index() == marker.index() + 1 + position as usize, "it does not follow its construct's marker at once");
    Ok(())
}

fn passable(ty: Type) -> Check {
    ensure!(!matches!(ty.scalar(), Scalar::Void | Scalar::Pointer), "a {ty} cannot cross an exit or a call");
    Ok(())
}
