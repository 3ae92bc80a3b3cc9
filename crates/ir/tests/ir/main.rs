//! Tests of the text form, the verifier and the evaluator. Those that run modules are the interpreter's.

mod eval;
mod stages;
mod text;
mod verify;
