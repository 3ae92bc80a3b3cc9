//! Tests of the RDNA front end, with expected values from LLVM, from the manuals and from the host's own arithmetic.

mod agc;
mod control;
mod descriptors;
mod floats;
mod inputs;
mod integers;
mod kernels;
mod lanes;
mod memory;
mod opcodes;
