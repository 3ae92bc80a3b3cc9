#version 460
// Each way to read an image.

layout(location = 0) in vec3 at;
layout(binding = 0) uniform texture2D picture;
layout(binding = 1) uniform sampler filtered;
layout(binding = 2) uniform sampler2DShadow shadow;
layout(binding = 3) uniform usampler2D numbers;
layout(location = 0) out vec4 results[4];

void main() {
    results[0] = textureGather(sampler2D(picture, filtered), at.xy, 2);
    results[1] = textureGrad(sampler2D(picture, filtered), at.xy, 0.2 * at.zx, 0.1 * at.yz);
    results[2] = textureOffset(sampler2D(picture, filtered), at.xy, ivec2(-2, 3));
    results[3] = vec4(texture(shadow, at), texelFetch(numbers, ivec2(gl_FragCoord.xy) % 4, 1).y, textureSize(numbers, 1));
}
