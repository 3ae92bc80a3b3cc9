#version 460
// Shared memory, storage images, atomics and the size of the grid.

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rgba8) uniform readonly image2D source;
layout(binding = 1, rgba16f) uniform writeonly image2D turned;
layout(binding = 2, r32ui) uniform uimage2D counts;
layout(binding = 3) buffer Totals { uint bright; float values[]; };
shared vec4 tile[8][8];

void main() {
    uvec2 lane = gl_LocalInvocationID.xy;
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    tile[lane.y][lane.x] = imageLoad(source, pixel);
    barrier();
    vec4 texel = tile[lane.x][lane.y];
    imageStore(turned, pixel, texel);
    imageAtomicAdd(counts, pixel / 4, uint(texel.r > 0.5));
    if (texel.g > 0.5) atomicAdd(bright, 1);
    values[pixel.y * 8 * gl_NumWorkGroups.x + pixel.x] *= texel.b + values.length();
}
