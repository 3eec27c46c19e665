export const MODERN_VERSION = '2026-07-28';

/** The revisions that begin with `initialize`, newest first. */
export const LEGACY_VERSIONS = ['2025-11-25', '2025-06-18', '2025-03-26'] as const;

/** The only revision with batches. It had no version header, so a request without one is taken to be of it. */
export const BATCH_VERSION = '2025-03-26';

export const SUPPORTED_VERSIONS: string[] = [MODERN_VERSION, ...LEGACY_VERSIONS];

export type Era = 'modern' | 'legacy';

export type RequestId = string | number;

export const META = {
  protocolVersion: 'io.modelcontextprotocol/protocolVersion',
  clientCapabilities: 'io.modelcontextprotocol/clientCapabilities',
  clientInfo: 'io.modelcontextprotocol/clientInfo',
  serverInfo: 'io.modelcontextprotocol/serverInfo',
  subscriptionId: 'io.modelcontextprotocol/subscriptionId',
} as const;

export const CODE = {
  parseError: -32700,
  invalidRequest: -32600,
  methodNotFound: -32601,
  invalidParams: -32602,
  headerMismatch: -32020,
  unsupportedVersion: -32022,
} as const;

/** A JSON-RPC error, and the HTTP status that it travels with. */
export class RpcError extends Error {
  constructor(
    readonly code: number,
    message: string,
    readonly status = 200,
    readonly data?: unknown,
  ) {
    super(message);
  }

  toJson(id: RequestId | null): string {
    return JSON.stringify({ jsonrpc: '2.0', id, error: { code: this.code, message: this.message, data: this.data } });
  }
}

export const invalidParams = (message: string, data?: unknown): RpcError =>
  new RpcError(CODE.invalidParams, message, 200, data);
