//! Decodes the code that a kernel can reach into blocks, with a copy of each function for each call of it.

mod constants;
mod modes;
mod tails;

use std::ops::Range;

use shaderlift_ir::structure::Terminator;

pub use modes::KnownMode;

use crate::Cause;
use crate::decode::Decoder;
use crate::error::Fault;
use crate::instruction::Instruction;
use crate::object::Image;
use crate::operand::Operand;
use crate::table::{Flags, Meaning};

/// The most instructions in a kernel once its calls are inlined.
pub const MAX_INSTRUCTIONS: u32 = 1 << 20;
/// The deepest nesting of calls.
const MAX_CALL_DEPTH: u32 = 64;

/// Links that are not positions of instructions.
const NOWHERE: u32 = u32::MAX;
const EXIT: u32 = u32::MAX - 1;
const RETURN: u32 = u32::MAX - 2;

/// How one instruction is joined to the others.
#[derive(Clone, Copy)]
struct Links {
    frame: u32,
    /// The instruction that it falls through to.
    next: u32,
    /// The instruction that it jumps to.
    taken: u32,
    /// The block that it starts. During the search, anything but `NOWHERE` just says that it starts one.
    block: u32,
}

/// The kernel, or one call of a function.
#[derive(Clone, Copy)]
struct Frame {
    caller: u32,
    depth: u32,
    entry: u32,
    return_offset: u32,
    /// The instruction at the return offset, `RETURN` if it is needed but not decoded yet, or else `NOWHERE`.
    resume: u32,
}

#[derive(Clone, Copy)]
enum Edge {
    Entry,
    Next,
    Taken,
    /// The return from this frame.
    Resume(u32),
}

/// An edge that the search has yet to follow.
#[derive(Clone, Copy)]
struct Lead {
    edge: Edge,
    from: u32,
    offset: u32,
    frame: u32,
    constants: constants::Mark,
}

/// A run of instructions that is entered only at the top.
#[derive(Clone, Debug)]
pub struct Block {
    pub instructions: Range<u32>,
    /// Where its last instruction is taken to go, if that is an indirect jump.
    pub assumed_target: u32,
    /// What is known of the mode register on entry.
    pub mode: KnownMode,
}

/// The blocks of one kernel. The first is the entry, and the last is the empty block that all exits share.
#[derive(Default)]
pub struct Graph {
    pub instructions: Vec<Instruction>,
    pub blocks: Vec<Block>,
    pub terminators: Vec<Terminator>,
    /// The vector registers that are written one constant lane at a time, each with those lanes.
    pub spills: Vec<(Operand, u64)>,
    links: Vec<Links>,
    frames: Vec<Frame>,
    leads: Vec<Lead>,
    /// For each word of the code, the instruction that last held it. Stale entries never match, so they stay.
    holders: Vec<u32>,
    constants: constants::Tracker,
    changes_mode: bool,
    worklist: Vec<u32>,
}

/// The fixed inputs of a search.
#[derive(Clone, Copy)]
struct Search<'a> {
    image: &'a Image,
    decoder: Decoder,
    tracks_constants: bool,
}

impl Graph {
    pub fn build(&mut self, image: &Image, decoder: Decoder, entry: u32, mode: u32) -> Result<(), Fault> {
        if self.holders.len() < image.code.len() / 4 {
            self.holders.resize(image.code.len() / 4, NOWHERE);
        }
        // Few kernels have an indirect jump, so the others do not pay for tracking constants.
        match self.search(Search { image, decoder, tracks_constants: false }, entry) {
            Err(Fault { cause: Cause::UnresolvedJump, .. }) => {
                self.search(Search { image, decoder, tracks_constants: true }, entry)?;
            }
            other => other?,
        }
        self.cut_blocks(KnownMode::exactly(mode));
        self.share_tails();
        if self.changes_mode {
            self.propagate_modes();
        }
        Ok(())
    }

    pub fn exit(&self) -> u32 {
        self.blocks.len() as u32 - 1
    }

    /// Whether nothing runs after a block but the end of the wave.
    pub fn ends_after(&self, block: u32) -> bool {
        let Terminator::Jump(next) = self.terminators[block as usize] else { return false };
        next == self.exit() || self.code(next).first().is_some_and(|inst| matches!(inst.row.meaning, Meaning::End))
    }

    pub fn code(&self, block: u32) -> &[Instruction] {
        let Range { start, end } = self.blocks[block as usize].instructions;
        &self.instructions[start as usize..end as usize]
    }

    /// Goes depth first, so a callee is finished before its caller goes on, and the constants can be wound back.
    fn search(&mut self, search: Search, entry: u32) -> Result<(), Fault> {
        self.instructions.clear();
        self.links.clear();
        self.spills.clear();
        self.changes_mode = false;
        self.frames.clear();
        self.frames.push(Frame { caller: NOWHERE, depth: 0, entry, return_offset: NOWHERE, resume: NOWHERE });
        self.leads.clear();
        self.leads.push(Lead {
            edge: Edge::Entry,
            from: NOWHERE,
            offset: entry,
            frame: 0,
            constants: Default::default(),
        });
        while let Some(lead) = self.leads.pop() {
            if matches!(lead.edge, Edge::Resume(callee) if self.frames[callee as usize].resume == NOWHERE) {
                continue;
            }
            self.constants.rewind(lead.constants);
            let found = self.holder(search.image, lead.offset, lead.frame);
            let target = found.unwrap_or(self.instructions.len() as u32);
            match found {
                Some(found) if self.instructions[found as usize].offset != lead.offset => {
                    return Err(self.fault(lead.from, Cause::BranchIntoInstruction(lead.offset)));
                }
                Some(_) => {}
                None => self.decode_run(search, lead)?,
            }
            self.links[target as usize].block = 0;
            match lead.edge {
                Edge::Entry => {}
                Edge::Next => self.links[lead.from as usize].next = target,
                Edge::Taken => self.links[lead.from as usize].taken = target,
                Edge::Resume(callee) => self.frames[callee as usize].resume = target,
            }
        }
        Ok(())
    }

    /// The instruction of this frame that holds the word at `offset`.
    #[inline]
    fn holder(&self, image: &Image, offset: u32, frame: u32) -> Option<u32> {
        let position = *self.holders.get((offset - image.code.start) as usize / 4)?;
        let inst = self.instructions.get(position as usize)?;
        ((inst.offset..inst.end()).contains(&offset) && self.links[position as usize].frame == frame)
            .then_some(position)
    }

    fn fault(&self, position: u32, cause: Cause) -> Fault {
        Fault { offset: self.instructions[position as usize].offset, cause }
    }

    /// Decodes until control leaves the straight line or meets code that is already known.
    fn decode_run(&mut self, search: Search, lead: Lead) -> Result<(), Fault> {
        let (image, frame, mut offset) = (search.image, lead.frame, lead.offset);
        let mut previous = lead.from;
        loop {
            if offset >= image.code.end {
                return Err(self.fault(previous, Cause::EndOfCode));
            }
            let (position, fault) = (self.instructions.len() as u32, |cause| Fault { offset, cause });
            if position == MAX_INSTRUCTIONS {
                return Err(fault(Cause::TooLong(MAX_INSTRUCTIONS)));
            }
            search.decoder.decode_onto(&mut self.instructions, image.code_from(offset), offset).map_err(fault)?;
            self.links.push(Links { frame, next: position + 1, taken: NOWHERE, block: NOWHERE });
            let end = self.instructions[position as usize].end();
            self.claim_words(image, position, offset..end)?;

            let goes_on = self.note(search, position).map_err(fault)?;
            if !goes_on {
                self.links[position as usize].next = NOWHERE;
                return Ok(());
            }
            (previous, offset) = (position, end);
            if self.holder(image, offset, frame).is_some() {
                self.follow(Edge::Next, position, offset, frame);
                return Ok(());
            }
        }
    }

    /// Marks the words that an instruction holds, none of which another may start at.
    #[inline]
    fn claim_words(&mut self, image: &Image, position: u32, offsets: Range<u32>) -> Result<(), Fault> {
        let frame = self.links[position as usize].frame;
        for word in offsets.start / 4..offsets.end / 4 {
            if let Some(inner) = self.holder(image, 4 * word, frame).filter(|&holder| holder != position) {
                let source = self.links.iter().position(|links| links.taken == inner).unwrap_or(inner as usize);
                return Err(self.fault(source as u32, Cause::BranchIntoInstruction(4 * word)));
            }
            self.holders[(word - image.code.start / 4) as usize] = position;
        }
        Ok(())
    }

    /// Records what follows from an instruction, and says whether control goes on to the next.
    #[inline]
    fn note(&mut self, search: Search, position: u32) -> Result<bool, Cause> {
        let (inst, frame) = (&self.instructions[position as usize], self.links[position as usize].frame);
        match inst.row.meaning {
            Meaning::Trap if inst.is_harmless_trap() => return Ok(true),
            Meaning::End | Meaning::Trap => {
                self.links[position as usize].taken = EXIT;
                return Ok(false);
            }
            Meaning::Jump => return self.jump(search, position).map(|()| false),
            Meaning::Branch(..) => {
                let target = in_code(search.image, inst.label().unwrap_or_default())?;
                self.follow(Edge::Taken, position, target, frame);
            }
            Meaning::Custom(_) => {
                self.changes_mode |= inst.row.has(Flags::STATE);
                if let Some((register, lane)) = constants::spill_slot(inst, search.decoder.wave_size) {
                    match self.spills.iter_mut().find(|(other, _)| *other == register) {
                        Some((_, lanes)) => *lanes |= 1 << lane,
                        None => self.spills.push((register, 1 << lane)),
                    }
                }
            }
            _ => {}
        }
        if search.tracks_constants {
            self.constants.step(&self.instructions[position as usize], search.image, search.decoder.wave_size);
        }
        Ok(true)
    }

    fn jump(&mut self, search: Search, position: u32) -> Result<(), Cause> {
        let (inst, frame) = (self.instructions[position as usize], self.links[position as usize].frame);
        let target = match inst.label() {
            Some(target) => Some(target),
            None if !search.tracks_constants => return Err(Cause::UnresolvedJump),
            None => self.constants.pair(inst.sources[0]).map(|address| search.image.offset_of(address) as i64),
        };
        let is_call = inst.destination != Operand::NULL;
        let Frame { depth, return_offset, .. } = self.frames[frame as usize];
        if !is_call
            && depth > 0
            && inst.label().is_none()
            && target.is_none_or(|target| target == i64::from(return_offset))
        {
            self.links[position as usize].taken = RETURN;
            self.frames[frame as usize].resume = RETURN;
            return Ok(());
        }
        // A shader's second piece is reached by an address in user data.
        let next = search.image.next.map(|(start, _)| start).filter(|&start| inst.offset < start);
        let target = in_code(search.image, target.or(next.map(i64::from)).ok_or(Cause::UnresolvedJump)?)?;
        if !is_call {
            self.follow(Edge::Taken, position, target, frame);
            return Ok(());
        }

        let mut callers =
            std::iter::successors(self.frames.get(frame as usize), |frame| self.frames.get(frame.caller as usize));
        if callers.any(|caller| caller.entry == target) {
            return Err(Cause::Recursion);
        }
        if depth == MAX_CALL_DEPTH {
            return Err(Cause::CallsTooDeep(MAX_CALL_DEPTH));
        }
        let callee = self.frames.len() as u32;
        self.frames.push(Frame {
            caller: frame,
            depth: depth + 1,
            entry: target,
            return_offset: inst.end(),
            resume: NOWHERE,
        });
        if search.tracks_constants {
            self.constants.step(&inst, search.image, search.decoder.wave_size);
        }
        // The caller goes on with its own constants, since a callee restores those that are still needed.
        self.follow(Edge::Resume(callee), position, inst.end(), frame);
        self.follow(Edge::Taken, position, target, callee);
        Ok(())
    }

    fn follow(&mut self, edge: Edge, from: u32, offset: u32, frame: u32) {
        self.leads.push(Lead { edge, from, offset, frame, constants: self.constants.mark() });
    }

    fn cut_blocks(&mut self, mode: KnownMode) {
        self.blocks.clear();
        let mut starts = true;
        for (position, links) in (0..).zip(&mut self.links) {
            if starts || links.block != NOWHERE {
                if let Some(last) = self.blocks.last_mut() {
                    last.instructions.end = position;
                }
                links.block = self.blocks.len() as u32;
                self.blocks.push(Block { instructions: position..position, assumed_target: 0, mode });
            }
            starts = links.taken != NOWHERE;
        }
        let (exit, end) = (self.blocks.len(), self.links.len() as u32);
        self.blocks[exit - 1].instructions.end = end;

        self.terminators.clear();
        for block in &mut self.blocks {
            let Links { frame, next, taken, .. } = self.links[block.instructions.end as usize - 1];
            let taken = if taken == RETURN { self.frames[frame as usize].resume } else { taken };
            block.assumed_target = self.instructions.get(taken as usize).map_or(0, |inst| inst.offset);
            let block_of = |position| if position == EXIT { exit as u32 } else { self.links[position as usize].block };
            self.terminators.push(match (taken, next) {
                (NOWHERE, only) | (only, NOWHERE) => Terminator::Jump(block_of(only)),
                _ => Terminator::Branch(block_of(taken), block_of(next)),
            });
        }
        self.blocks.push(Block { instructions: end..end, assumed_target: 0, mode });
        self.terminators.push(Terminator::Return);
    }
}

fn in_code(image: &Image, target: i64) -> Result<u32, Cause> {
    match u32::try_from(target) {
        Ok(offset) if offset % 4 != 0 => Err(Cause::BranchIntoInstruction(offset)),
        Ok(offset) if image.code.contains(&offset) => Ok(offset),
        _ => Err(Cause::BranchOutside(target)),
    }
}
