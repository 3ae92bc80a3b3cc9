//! Images, interpolation and exports.

use super::Meaning::Custom;
use super::{Flags, ImageTask, Kind, Meaning, Row, Rows};
use crate::lift::stages::{export, interpolate};

/// Builds rows from `opcode name => task [parts];`.
macro_rules! image_rows {
    ($($opcode:expr, $name:expr => $task:ident $(($detail:ident))? $([$($part:ident)*])?;)*) => {{
        use {crate::images::{Action::{Detail, Gather, Load, Sample, Store}, Parts}, shaderlift_ir::AtomicKind::*};
        rows! {$(
            $opcode, $name, () => Meaning::Image(ImageTask::$task $(($detail))?, Parts(0 $($(| Parts::$part.0)*)?));
        )*}
    }};
}

pub const IMAGE: Rows = image_rows! {
    0x00, "image_load" => Access(Load);
    0x01, "image_load_mip" => Access(Load) [LEVEL];
    0x02, "image_load_pck" => Access(Load) [RAW];
    0x03, "image_load_pck_sgn" => Access(Load) [RAW SIGNED];
    0x04, "image_load_mip_pck" => Access(Load) [LEVEL RAW];
    0x05, "image_load_mip_pck_sgn" => Access(Load) [LEVEL RAW SIGNED];
    0x08, "image_store" => Access(Store);
    0x09, "image_store_mip" => Access(Store) [LEVEL];
    0x0a, "image_store_pck" => Access(Store) [RAW];
    0x0b, "image_store_mip_pck" => Access(Store) [LEVEL RAW];
    0x0e, "image_get_resinfo" => Size;
    0x0f, "image_atomic_swap" => Atomic(Swap);
    0x10, "image_atomic_cmpswap" => Atomic(CompareSwap);
    0x11, "image_atomic_add" => Atomic(Add);
    0x12, "image_atomic_sub" => Atomic(Sub);
    0x14, "image_atomic_smin" => Atomic(SMin);
    0x15, "image_atomic_umin" => Atomic(UMin);
    0x16, "image_atomic_smax" => Atomic(SMax);
    0x17, "image_atomic_umax" => Atomic(UMax);
    0x18, "image_atomic_and" => Atomic(And);
    0x19, "image_atomic_or" => Atomic(Or);
    0x1a, "image_atomic_xor" => Atomic(Xor);
    0x1b, "image_atomic_inc" => Atomic(Increment);
    0x1c, "image_atomic_dec" => Atomic(Decrement);
    0x1d, "image_atomic_fcmpswap" => FloatAtomic(CompareSwap);
    0x1e, "image_atomic_fmin" => FloatAtomic(FMin);
    0x1f, "image_atomic_fmax" => FloatAtomic(FMax);
    0x20, "image_sample" => Access(Sample);
    0x21, "image_sample_cl" => Access(Sample) [MIN_LEVEL];
    0x22, "image_sample_d" => Access(Sample) [DERIVATIVES];
    0x23, "image_sample_d_cl" => Access(Sample) [DERIVATIVES MIN_LEVEL];
    0x24, "image_sample_l" => Access(Sample) [LEVEL];
    0x25, "image_sample_b" => Access(Sample) [BIAS];
    0x26, "image_sample_b_cl" => Access(Sample) [BIAS MIN_LEVEL];
    0x27, "image_sample_lz" => Access(Sample) [FIRST_LEVEL];
    0x28, "image_sample_c" => Access(Sample) [REFERENCE];
    0x29, "image_sample_c_cl" => Access(Sample) [REFERENCE MIN_LEVEL];
    0x2a, "image_sample_c_d" => Access(Sample) [REFERENCE DERIVATIVES];
    0x2b, "image_sample_c_d_cl" => Access(Sample) [REFERENCE DERIVATIVES MIN_LEVEL];
    0x2c, "image_sample_c_l" => Access(Sample) [REFERENCE LEVEL];
    0x2d, "image_sample_c_b" => Access(Sample) [REFERENCE BIAS];
    0x2e, "image_sample_c_b_cl" => Access(Sample) [REFERENCE BIAS MIN_LEVEL];
    0x2f, "image_sample_c_lz" => Access(Sample) [REFERENCE FIRST_LEVEL];
    0x30, "image_sample_o" => Access(Sample) [OFFSET];
    0x31, "image_sample_cl_o" => Access(Sample) [MIN_LEVEL OFFSET];
    0x32, "image_sample_d_o" => Access(Sample) [DERIVATIVES OFFSET];
    0x33, "image_sample_d_cl_o" => Access(Sample) [DERIVATIVES MIN_LEVEL OFFSET];
    0x34, "image_sample_l_o" => Access(Sample) [LEVEL OFFSET];
    0x35, "image_sample_b_o" => Access(Sample) [BIAS OFFSET];
    0x36, "image_sample_b_cl_o" => Access(Sample) [BIAS MIN_LEVEL OFFSET];
    0x37, "image_sample_lz_o" => Access(Sample) [FIRST_LEVEL OFFSET];
    0x38, "image_sample_c_o" => Access(Sample) [REFERENCE OFFSET];
    0x39, "image_sample_c_cl_o" => Access(Sample) [REFERENCE MIN_LEVEL OFFSET];
    0x3a, "image_sample_c_d_o" => Access(Sample) [REFERENCE DERIVATIVES OFFSET];
    0x3b, "image_sample_c_d_cl_o" => Access(Sample) [REFERENCE DERIVATIVES MIN_LEVEL OFFSET];
    0x3c, "image_sample_c_l_o" => Access(Sample) [REFERENCE LEVEL OFFSET];
    0x3d, "image_sample_c_b_o" => Access(Sample) [REFERENCE BIAS OFFSET];
    0x3e, "image_sample_c_b_cl_o" => Access(Sample) [REFERENCE BIAS MIN_LEVEL OFFSET];
    0x3f, "image_sample_c_lz_o" => Access(Sample) [REFERENCE FIRST_LEVEL OFFSET];
    0x40, "image_gather4" => Access(Gather);
    0x41, "image_gather4_cl" => Access(Gather) [MIN_LEVEL];
    0x44, "image_gather4_l" => Access(Gather) [LEVEL];
    0x45, "image_gather4_b" => Access(Gather) [BIAS];
    0x46, "image_gather4_b_cl" => Access(Gather) [BIAS MIN_LEVEL];
    0x47, "image_gather4_lz" => Access(Gather) [FIRST_LEVEL];
    0x48, "image_gather4_c" => Access(Gather) [REFERENCE];
    0x49, "image_gather4_c_cl" => Access(Gather) [REFERENCE MIN_LEVEL];
    0x4c, "image_gather4_c_l" => Access(Gather) [REFERENCE LEVEL];
    0x4d, "image_gather4_c_b" => Access(Gather) [REFERENCE BIAS];
    0x4e, "image_gather4_c_b_cl" => Access(Gather) [REFERENCE BIAS MIN_LEVEL];
    0x4f, "image_gather4_c_lz" => Access(Gather) [REFERENCE FIRST_LEVEL];
    0x50, "image_gather4_o" => Access(Gather) [OFFSET];
    0x51, "image_gather4_cl_o" => Access(Gather) [MIN_LEVEL OFFSET];
    0x54, "image_gather4_l_o" => Access(Gather) [LEVEL OFFSET];
    0x55, "image_gather4_b_o" => Access(Gather) [BIAS OFFSET];
    0x56, "image_gather4_b_cl_o" => Access(Gather) [BIAS MIN_LEVEL OFFSET];
    0x57, "image_gather4_lz_o" => Access(Gather) [FIRST_LEVEL OFFSET];
    0x58, "image_gather4_c_o" => Access(Gather) [REFERENCE OFFSET];
    0x59, "image_gather4_c_cl_o" => Access(Gather) [REFERENCE MIN_LEVEL OFFSET];
    0x5c, "image_gather4_c_l_o" => Access(Gather) [REFERENCE LEVEL OFFSET];
    0x5d, "image_gather4_c_b_o" => Access(Gather) [REFERENCE BIAS OFFSET];
    0x5e, "image_gather4_c_b_cl_o" => Access(Gather) [REFERENCE BIAS MIN_LEVEL OFFSET];
    0x5f, "image_gather4_c_lz_o" => Access(Gather) [REFERENCE FIRST_LEVEL OFFSET];
    0x60, "image_get_lod" => Access(Detail);
    0x61, "image_gather4h" => Access(Gather) [RUN];
    0x68, "image_sample_cd" => Access(Sample) [DERIVATIVES];
    0x69, "image_sample_cd_cl" => Access(Sample) [DERIVATIVES MIN_LEVEL];
    0x6a, "image_sample_c_cd" => Access(Sample) [REFERENCE DERIVATIVES];
    0x6b, "image_sample_c_cd_cl" => Access(Sample) [REFERENCE DERIVATIVES MIN_LEVEL];
    0x6c, "image_sample_cd_o" => Access(Sample) [DERIVATIVES OFFSET];
    0x6d, "image_sample_cd_cl_o" => Access(Sample) [DERIVATIVES MIN_LEVEL OFFSET];
    0x6e, "image_sample_c_cd_o" => Access(Sample) [REFERENCE DERIVATIVES OFFSET];
    0x6f, "image_sample_c_cd_cl_o" => Access(Sample) [REFERENCE DERIVATIVES MIN_LEVEL OFFSET];
    0x80, "image_msaa_load" => Access(Load) [RUN];
    0xa2, "image_sample_d_g16" => Access(Sample) [DERIVATIVES SHORT_DERIVATIVES];
    0xa3, "image_sample_d_cl_g16" => Access(Sample) [DERIVATIVES MIN_LEVEL SHORT_DERIVATIVES];
    0xaa, "image_sample_c_d_g16" => Access(Sample) [REFERENCE DERIVATIVES SHORT_DERIVATIVES];
    0xab, "image_sample_c_d_cl_g16" => Access(Sample) [REFERENCE DERIVATIVES MIN_LEVEL SHORT_DERIVATIVES];
    0xb2, "image_sample_d_o_g16" => Access(Sample) [DERIVATIVES OFFSET SHORT_DERIVATIVES];
    0xb3, "image_sample_d_cl_o_g16" => Access(Sample) [DERIVATIVES MIN_LEVEL OFFSET SHORT_DERIVATIVES];
    0xba, "image_sample_c_d_o_g16" => Access(Sample) [REFERENCE DERIVATIVES OFFSET SHORT_DERIVATIVES];
    0xbb, "image_sample_c_d_cl_o_g16" => Access(Sample) [REFERENCE DERIVATIVES MIN_LEVEL OFFSET SHORT_DERIVATIVES];
    0xe6, "image_bvh_intersect_ray" => Ray;
    0xe7, "image_bvh64_intersect_ray" => Ray [WIDE];
    0xe8, "image_sample_cd_g16" => Access(Sample) [DERIVATIVES SHORT_DERIVATIVES];
    0xe9, "image_sample_cd_cl_g16" => Access(Sample) [DERIVATIVES MIN_LEVEL SHORT_DERIVATIVES];
    0xea, "image_sample_c_cd_g16" => Access(Sample) [REFERENCE DERIVATIVES SHORT_DERIVATIVES];
    0xeb, "image_sample_c_cd_cl_g16" => Access(Sample) [REFERENCE DERIVATIVES MIN_LEVEL SHORT_DERIVATIVES];
    0xec, "image_sample_cd_o_g16" => Access(Sample) [DERIVATIVES OFFSET SHORT_DERIVATIVES];
    0xed, "image_sample_cd_cl_o_g16" => Access(Sample) [DERIVATIVES MIN_LEVEL OFFSET SHORT_DERIVATIVES];
    0xee, "image_sample_c_cd_o_g16" => Access(Sample) [REFERENCE DERIVATIVES OFFSET SHORT_DERIVATIVES];
    0xef, "image_sample_c_cd_cl_o_g16" => Access(Sample) [REFERENCE DERIVATIVES MIN_LEVEL OFFSET SHORT_DERIVATIVES];
};

pub const INTERPOLATION: Rows = rows! {
    0x0, "v_interp_p1_f32", (F32 Nil F32) => Custom(interpolate::first_step);
    0x1, "v_interp_p2_f32", (F32 Nil F32) => Custom(interpolate::second_step);
    0x2, "v_interp_mov_f32", (F32) => Custom(interpolate::move_parameter);
};

pub const EXPORT: Rows = rows! {
    0, "exp", () => Custom(export);
};
