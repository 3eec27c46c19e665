import { Refusal } from '../skill/refusal.js';
import { serverInfoOf } from './handshake.js';
import type { Call, Members } from './method.js';
import { METHODS } from './methods.js';
import { CODE, invalidParams, META, RpcError } from './protocol.js';

/** One request's whole response, in pieces. */
export async function dispatch(call: Call): Promise<Members> {
  const { services, view, request } = call;
  const { id, era } = request;
  const method = METHODS.get(request.method);
  if (!method || (method.era ?? era) !== era || method.offered?.(view) === false) {
    // To a 2025 client, a 404 would mean that its session has ended.
    throw new RpcError(CODE.methodNotFound, `Method not found: ${request.method}`, era === 'modern' ? 404 : 200);
  }

  const shared: string[] = [];
  if (era === 'modern') {
    const serverInfo = JSON.stringify(serverInfoOf(services.publicUrl, view));
    shared.push(`"resultType":"complete","_meta":{"${META.serverInfo}":${serverInfo}}`);
  }
  if (method.cacheable) {
    const { ttlMs, cacheScope } = view.cacheHints;
    shared.push(`"ttlMs":${ttlMs},"cacheScope":"${cacheScope}"`);
  }
  try {
    const members = await method.run(call);
    const comma = shared.length > 0 && members.length > 0 ? ',' : '';
    return [`{"jsonrpc":"2.0","id":${JSON.stringify(id)},"result":{${shared.join(',')}${comma}`, ...members, '}}'];
  } catch (error) {
    const isCallersFault = error instanceof Refusal && (error.kind === 'malformed' || error.kind === 'not-found');
    throw isCallersFault ? invalidParams(error.message) : error;
  }
}
