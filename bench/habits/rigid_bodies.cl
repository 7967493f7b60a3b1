typedef struct {
    float3 row[3];
} matrix;

typedef struct {
    float4 position, velocity, turn, momentum, inverse_inertia;
} body;

matrix rotation(float4 q)
{
    matrix m;
    m.row[0] = (float3)(1 - 2 * (q.y * q.y + q.z * q.z), 2 * (q.x * q.y - q.w * q.z),
                        2 * (q.x * q.z + q.w * q.y));
    m.row[1] = (float3)(2 * (q.x * q.y + q.w * q.z), 1 - 2 * (q.x * q.x + q.z * q.z),
                        2 * (q.y * q.z - q.w * q.x));
    m.row[2] = (float3)(2 * (q.x * q.z - q.w * q.y), 2 * (q.y * q.z + q.w * q.x),
                        1 - 2 * (q.x * q.x + q.y * q.y));
    return m;
}

float3 apply(const matrix *m, float3 v)
{
    return (float3)(dot(m->row[0], v), dot(m->row[1], v), dot(m->row[2], v));
}

float3 undo(const matrix *m, float3 v)
{
    return m->row[0] * v.x + m->row[1] * v.y + m->row[2] * v.z;
}

void advance(body *b, float dt)
{
    const matrix m = rotation(b->turn);
    const float3 spin = apply(&m, b->inverse_inertia.xyz * undo(&m, b->momentum.xyz));
    const float4 change = (float4)(spin * b->turn.w + cross(spin, b->turn.xyz), -dot(spin, b->turn.xyz));
    b->turn = normalize(b->turn + 0.5f * dt * change);
    b->velocity.z -= 9.8f * dt;
    b->position += dt * b->velocity;
}

__kernel void integrate(__global body *bodies, int count, int steps, float dt)
{
    const int id = get_global_id(0);
    if (id < count) {
        body own = bodies[id];
        for (int i = 0; i < steps; i++)
            advance(&own, dt);
        bodies[id] = own;
    }
}
