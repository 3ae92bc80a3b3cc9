//! Tests of the Maxwell decoder and disassembler.

mod agreement;
mod decoding;
mod nvdisasm;
