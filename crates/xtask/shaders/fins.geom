#version 460
// Two instances, several strips, and a number of vertices that differs from one primitive to the next.

layout(triangles, invocations = 2) in;
layout(triangle_strip, max_vertices = 8) out;
layout(location = 0) in vec2 directions[];
layout(binding = 0) uniform Fins { float reach; };
layout(location = 0) out vec3 color;

void main() {
    for (int edge = 0; edge <= gl_PrimitiveIDIn % 2; edge++) {
        for (int corner = 0; corner < 3 + gl_InvocationID; corner++) {
            int from = edge + corner / 2;
            gl_Position = gl_in[from].gl_Position + vec4(directions[from] * reach * (corner % 2), 0, 0);
            color = vec3(directions[from], gl_InvocationID);
            EmitVertex();
        }
        EndPrimitive();
    }
}
