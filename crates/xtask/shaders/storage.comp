#version 460
// Each shape of storage image, and a lane that reads what it has written.

layout(local_size_x = 4, local_size_y = 4) in;
layout(binding = 0, rgba16i) uniform iimage1DArray lines;
layout(binding = 1, rg16f) uniform image3D volume;
layout(binding = 2, rgb10_a2ui) uniform uimageCubeArray cubes;
layout(binding = 3, r32i) uniform iimage2DArray counts;
layout(binding = 4, rgba8) uniform image2DMS samples;

void main() {
    ivec3 at = ivec3(gl_GlobalInvocationID.xy, gl_GlobalInvocationID.x % 3);
    if (at.y < 3) imageStore(lines, at.xy, imageLoad(lines, at.xy).wzyx / 2);
    imageStore(volume, at, imageLoad(volume, at) + 1);
    imageStore(volume, at, imageLoad(volume, at).yxzw * imageSize(volume).z);
    imageStore(cubes, ivec3(at.xy, 7), imageLoad(cubes, ivec3(at.xy, 14)));
    imageAtomicMin(counts, at, at.x - at.y);
    imageAtomicCompSwap(counts, at, imageLoad(counts, at).x, imageSamples(samples) + imageLoad(counts, at).x);
    imageStore(samples, at.xy, at.z, imageLoad(samples, at.xy, 3));
}
