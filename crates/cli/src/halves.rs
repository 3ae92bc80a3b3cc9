//! Joins the parts of a shader that come as separate AGC files.

use std::path::Path;

use anyhow::Result;
use shaderlift::Program;
use shaderlift::rdna::{AgcFile, Part};

use crate::files;

/// An input, and what was read from it.
pub type Input<'a> = (&'a Path, Result<Program>);

fn agc_file<'a>((_, program): &'a Input) -> Option<&'a AgcFile> {
    if let Ok(Program::Agc(file)) = program { Some(file) } else { None }
}

/// Gives each first part its second, which leaves the list, and warns of the parts that stay alone.
pub fn join(inputs: &mut Vec<Input>) {
    let mut is_taken = vec![false; inputs.len()];
    let pairs: Vec<_> = (0..inputs.len()).filter_map(|first| Some((first, partner(inputs, first)?))).collect();
    for (first, second) in pairs {
        if let (Some(file), Some(next)) = (agc_file(&inputs[first]), agc_file(&inputs[second])) {
            inputs[first].1 = file.join(next).map(Program::Agc).map_err(Into::into);
            is_taken[second] = true;
        }
    }
    let mut is_taken = is_taken.into_iter();
    inputs.retain(|_| is_taken.next() != Some(true));
    for input in inputs.iter().filter(|input| agc_file(input).is_some_and(|file| file.part != Part::Whole)) {
        files::tell(format_args!(
            "warning: {}: without its other part, this is good only for looking at",
            input.0.display()
        ));
    }
}

/// The second part that has the first's name with `back` for `front`, or else the other of two inputs.
fn partner(inputs: &[Input], first: usize) -> Option<usize> {
    let (file, path) = (agc_file(&inputs[first])?, inputs[first].0);
    let name = path.file_name()?.to_str()?;
    let wanted = name.rsplit_once("front").map(|(before, after)| path.with_file_name(format!("{before}back{after}")));
    if wanted.is_none() && inputs.len() != 2 {
        return None;
    }
    let fits = |other: &Input| {
        (inputs.len() == 2 || wanted.as_deref() == Some(other.0))
            && agc_file(other).is_some_and(|next| file.can_join(next))
    };
    inputs.iter().position(fits)
}
