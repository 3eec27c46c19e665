import { beforeAll, expect, test } from 'vitest';
import { useServer } from '../harness.js';
import { tenantWithExamples } from './examples.js';
import { conformanceChecks, unpassed } from './judge.js';

const server = useServer();

let tenant;
beforeAll(async () => {
  // The suite sends no token.
  tenant = await tenantWithExamples(server, 'public');
  // With prompts on as well as tools, it skips nothing.
  expect((await tenant.api('PATCH', '/channels/latest', { body: { prompts: true } })).status).toBe(200);
});

test.each([
  ['sep-2640-skills-enumeration', 32],
  ['sep-2640-skills-manifest', 6],
  ['sep-2640-skills-directory', 7],
  ['sep-2164-resource-not-found', 4],
  ['resources-list', 2],
  ['server-initialize', 2],
  ['ping', 2],
  ['dns-rebinding-protection', 2],
])('%s passes its %i checks', async (scenario, count) => {
  const checks = await conformanceChecks(tenant.mcpUrl(), scenario);
  expect(unpassed(checks)).toEqual([]);
  expect(checks).toHaveLength(count);
});

const lacksTool = (tool) => ({ status: 'FAILURE', reason: expect.stringContaining(`diagnostic tool '${tool}'`) });
const nothingChanged = (list) => ({ status: 'WARNING', reason: expect.stringContaining(`Mutated the ${list} list`) });

/** These call tools of the suite's own fixture server. The list is exact: a check that begins to pass fails the test. */
const NEED_FIXTURES = {
  'sep-2575-server-rejects-undeclared-capability': lacksTool('test_missing_capability'),
  'sep-2575-missing-capability-http-400': lacksTool('test_missing_capability'),
  'sep-2575-http-server-no-independent-requests-on-stream': lacksTool('test_streaming_elicitation'),
  'sep-2575-server-no-log-without-loglevel': lacksTool('test_logging_tool'),
  // These two call test_trigger_prompt_change and test_trigger_tool_change, and then wait for news of a change.
  'sep-2575-server-sends-prompts-list-changed-on-subscription': nothingChanged('prompt'),
  'sep-2575-server-sends-tools-list-changed-on-subscription': nothingChanged('tool'),
};

test("server-stateless passes, but for the checks that need the suite's own tools", async () => {
  const checks = await conformanceChecks(tenant.mcpUrl(), 'server-stateless');
  const outcomes = unpassed(checks).map(({ id, status, errorMessage, details }) => [
    id,
    { status, reason: errorMessage ?? details?.note },
  ]);
  expect(Object.fromEntries(outcomes)).toEqual(NEED_FIXTURES);
  expect(checks).toHaveLength(30);
});
