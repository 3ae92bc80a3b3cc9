//! Settles two things that GLSL leaves open, on which RADV and the device could rightly disagree.

use anyhow::Result;
use spirv::{Capability, Decoration, ExecutionModel, Op, StorageClass};

use super::reflect::{HEADER_WORDS, Reflection, instructions};

const BOUND: usize = 3;
const DERIVATIVES: [(Op, Op); 3] = [(Op::DPdx, Op::DPdxFine), (Op::DPdy, Op::DPdyFine), (Op::Fwidth, Op::FwidthFine)];

fn push(words: &mut Vec<u32>, op: u32, operands: &[u32]) {
    words.push((operands.len() as u32 + 1) << 16 | op);
    words.extend(operands);
}

/// A pixel shader in which derivatives of no stated kind are fine ones, and colours start as zeros.
pub fn pinned(old: &[u32]) -> Result<Vec<u32>> {
    let module = Reflection::new(old)?;
    if module.model != ExecutionModel::Fragment {
        return Ok(old.to_vec());
    }
    let mut new = old[..HEADER_WORDS].to_vec();
    push(&mut new, Op::Capability as u32, &[Capability::DerivativeControl as u32]);
    for instruction in instructions(old) {
        let (op, operands, _) = instruction?;
        let is_color = |id, class| {
            class == StorageClass::Output as u32 && module.decoration(id, None, Decoration::Location).is_some()
        };
        match *operands {
            [pointer, id, class] if op == Op::Variable as u32 && is_color(id, class) => {
                let zeros = new[BOUND];
                new[BOUND] += 1;
                push(&mut new, Op::ConstantNull as u32, &[module.definition(pointer).1[1], zeros]);
                push(&mut new, op, &[pointer, id, class, zeros]);
            }
            _ => push(
                &mut new,
                DERIVATIVES.iter().find(|pair| pair.0 as u32 == op).map_or(op, |pair| pair.1 as u32),
                operands,
            ),
        }
    }
    Ok(new)
}
