//! Image and sampler descriptors, against words laid out as AMD's register definitions say.

use shaderlift_rdna::descriptor::*;

#[test]
fn an_image_has_its_fields_where_the_manual_says() {
    // A BGRA view of levels 1 to 3 and layers 2 to 5 of a 1000 by 600 array with ten levels.
    let words = [0x3456_789a, 0xc381_8012, 0x8095_c0f9, 0xd1b3_1f2e, 0x0002_0005, 0x0000_0090, 0x2220_0000, 0x1111];
    let image = ImageDescriptor {
        depth: 6,
        levels: 10,
        first_level: 1,
        last_level: 3,
        first_layer: 2,
        min_lod: 0x180,
        swizzle: [Channel::Z, Channel::Y, Channel::X, Channel::W],
        tiling: 27,
        metadata: Some(0x1111_2200),
        ..ImageDescriptor::new(0x1234_5678_9a00, DataFormat::from_vulkan(37).unwrap(), ImageType::D2Array, 1000, 600)
    };
    assert_eq!(ImageDescriptor::from_words(&words), Some(image));
    assert_eq!(image.to_words(), words);
    assert_eq!((image.layers(), image.extent(4)), (4, [62, 37, 1]));
    assert_eq!(ImageDescriptor::from_words(&[0; 8]), None);
}

#[test]
fn a_sampler_has_its_fields_where_the_manual_says() {
    let words = [0x2000_3791, 0x00f0_0080, 0x08b0_3f00, 0xc000_0007];
    let sampler = SamplerDescriptor {
        wrap: [Wrap::Mirror, Wrap::Edge, Wrap::Border],
        magnify: Filter::Linear,
        mip: MipFilter::Linear,
        anisotropy_log2: 3,
        reduction: Reduction::Min,
        compare: 3,
        min_lod: 128,
        max_lod: 15 * 256,
        lod_bias: -256,
        border: Border::Table(7),
        ..Default::default()
    };
    assert_eq!(SamplerDescriptor::from_words(&words), sampler);
    assert_eq!(sampler.to_words(), words);
}

#[test]
fn any_words_decode_to_something_that_encodes_to_itself() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..10_000 {
        let sampler = SamplerDescriptor::from_words(&std::array::from_fn(|_| random.u32(..)));
        assert_eq!(SamplerDescriptor::from_words(&sampler.to_words()), sampler);
        let Some(image) = ImageDescriptor::from_words(&std::array::from_fn(|_| random.u32(..))) else { continue };
        assert_eq!(ImageDescriptor::from_words(&image.to_words()), Some(image));
        let layout = ImageDescriptor { tiling: 0, metadata: None, ..image }.linear_layout().unwrap();
        let last = layout.level(0);
        let end = u64::from(last.slices - 1) * last.slice_pitch + u64::from(last.rows) * last.row_pitch;
        assert_eq!(last.offset + end, layout.bytes());
    }
}

#[test]
fn untiled_levels_lie_smallest_first_in_each_layer() {
    let rgba = DataFormat::from_vulkan(37).unwrap();
    let image = ImageDescriptor { depth: 2, levels: 3, ..ImageDescriptor::new(0, rgba, ImageType::D2Array, 129, 5) };
    let layout = image.linear_layout().unwrap();
    // The levels have room for 129 by 5, 65 by 3 and 33 by 2 texels.
    let places = [0, 1, 2].map(|level| layout.level(level)).map(|level| (level.offset, level.row_pitch, level.rows));
    assert_eq!(places, [(2048, 768, 5), (512, 512, 2), (0, 256, 1)]);
    assert_eq!(layout.level(2).row_ranges().collect::<Vec<_>>(), [0..128, 5888..6016]);
    assert_eq!(layout.bytes(), 2 * 5888);
}

#[test]
fn a_plain_image_may_state_its_pitch_in_place_of_a_depth() {
    let mut words = ImageDescriptor::new(0, DataFormat::from_vulkan(37).unwrap(), ImageType::D2, 10, 2).to_words();
    words[4] = 191;
    let image = ImageDescriptor::from_words(&words).unwrap();
    assert_eq!(image.linear_layout().unwrap().level(0).row_ranges().collect::<Vec<_>>(), [0..40, 768..808]);
    assert_eq!(image.to_words(), words);
}
