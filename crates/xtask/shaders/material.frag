#version 460
// A descriptor that memory picks for all pixels.

layout(location = 0) in vec2 at;
layout(binding = 0) uniform sampler2D pictures[3];
layout(set = 1, binding = 0) uniform Material { int picture; };
layout(location = 0) out vec4 color;

void main() {
    color = texture(pictures[picture], at);
}
