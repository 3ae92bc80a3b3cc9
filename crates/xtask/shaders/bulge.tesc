#version 460
// Outputs for each vertex and for the patch, and one vertex that reads another's.

layout(vertices = 3) out;
layout(location = 0) in vec2 directions[];
layout(binding = 0) uniform Detail { int level; };
layout(location = 0) out vec2 pushes[];
layout(location = 1) patch out vec2 mean;

void main() {
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
    pushes[gl_InvocationID] = 0.5 * directions[gl_InvocationID];
    gl_TessLevelOuter[gl_InvocationID] = level + gl_InvocationID;
    barrier();
    if (gl_InvocationID == 0) {
        gl_TessLevelInner[0] = level + 2;
        mean = (pushes[0] + pushes[1] + pushes[2]) / 3;
    }
}
