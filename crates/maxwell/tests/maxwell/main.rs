//! Tests of the Maxwell decoder and disassembler.

mod agreement;
mod decoding;
mod files;
mod nvdisasm;
