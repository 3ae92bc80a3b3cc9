#version 460
// Derivatives and sampling before a discard, and depth after it.

layout(location = 0) in vec2 at;
layout(location = 1) flat in int choice;
layout(binding = 1) uniform sampler2D picture;
layout(location = 1) out vec4 color;
layout(location = 3) out ivec2 cell;

void main() {
    vec4 texel = texture(picture, at);
    vec2 slope = vec2(dFdxFine(at.x * at.y), dFdyFine(at.x * at.y));
    if (texel.a < 0.3) discard;
    color = choice == 0 ? texel : vec4(slope, at);
    cell = ivec2(gl_FragCoord.xy) - 20;
    gl_FragDepth = 0.5 * gl_FragCoord.z + 0.25 * at.x * at.x;
}
