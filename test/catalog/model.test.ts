import fc from 'fast-check';
import { expect, it } from 'vitest';
import { digestOf } from '../../src/skill/version.js';
import { useServer } from '../harness.js';
import { filesOf, INCLUDES, Model, sharedText } from './model.js';
import { exportOf } from './transfer/snapshot.js';

const SEED = Number(process.env.SKILLDEPOT_TEST_SEED ?? 1);
const STEPS = Number(process.env.SKILLDEPOT_TEST_STEPS ?? 100);

const server = useServer();

const upTo = (max) => fc.noBias(fc.nat(max));
const prefix = fc.constantFrom('web', 'ops');
const name = fc.constantFrom('a', 'b', 'c');
const path = fc.tuple(prefix, name).map((segments) => segments.join('/'));
const channel = fc.constantFrom('stable', 'beta');
const editions = fc.uniqueArray(fc.tuple(name, upTo(9)), { minLength: 1, maxLength: 3, selector: ([key]) => key });
const releaseAt = (model, back) => Math.max(0, model.head - back);

/** Each step gives the server's answer, and the status that the model foresees. */
const step = (weight, inputs, run) => ({
  weight,
  arbitrary: fc.tuple(...inputs).map((values) => (tenant, model) => run(tenant, model, ...values)),
});

const steps = fc.oneof(
  step(8, [prefix, editions, fc.boolean()], (tenant, model, prefix, editions, prune) => {
    const files = editions.flatMap(([name, edition]) =>
      filesOf(name, edition).map(([file, text]) => [`${name}/${file}`, text]),
    );
    const answer = tenant.upload(Object.fromEntries(files), { prefix, source: prefix, prune });
    return [answer, model.publish(prefix, editions, prune)];
  }),
  step(2, [path], (tenant, model, path) => [tenant.api('DELETE', `/skills/${path}`), model.edit(path, null)]),
  step(2, [path, fc.boolean()], (tenant, model, path, listed) => [
    tenant.api('PATCH', `/skills/${path}`, { body: { listed } }),
    model.edit(path, { listed }),
  ]),
  step(4, [upTo(6), fc.option(path, { freq: 2, nil: undefined })], (tenant, model, back, skill) => {
    const to = releaseAt(model, back);
    return [tenant.api('POST', '/rollback', { body: { to, skill } }), model.rollback(to, skill)];
  }),
  step(5, [channel, fc.option(upTo(6)), fc.constantFrom(...INCLUDES)], (tenant, model, name, back, globs) => {
    const release = back === null ? 'latest' : releaseAt(model, back);
    const answer = tenant.api('PUT', `/channels/${name}`, { body: { release, include: globs.include } });
    return [answer, model.putChannel(name, release, globs)];
  }),
  step(1, [channel], (tenant, model, name) => [tenant.api('DELETE', `/channels/${name}`), model.deleteChannel(name)]),
  step(1, [fc.constantFrom('latest', 'stable')], (tenant, model, defaultChannel) => [
    tenant.api('PATCH', '', { body: { defaultChannel } }),
    model.setDefault(defaultChannel),
  ]),
  step(2, [upTo(5)], (tenant, model, more) => [
    tenant.api('POST', '/gc', { body: { keep: 1 + more } }),
    model.gc(1 + more),
  ]),
  step(3, [upTo(9)], (tenant, model, edition) => [
    tenant.api('POST', '/purge', { body: { digest: digestOf(sharedText(edition)) } }),
    model.purge(edition),
  ]),
);

function listingOf(model, channel) {
  const listing = {};
  for (const [path, { edition, listed }] of model.shownBy(channel)) {
    const files = filesOf(path, edition).map(([file, text]) => [`skill://${path}/${file}`, digestOf(text)]);
    const nested = files.filter(([uri]) => uri.includes('/part/'));
    if (listed) listing[`skill://${path}/SKILL.md`] = Object.fromEntries(files);
    if (nested.length > 0) listing[`skill://${path}/part/SKILL.md`] = Object.fromEntries(nested);
  }
  return listing;
}

async function expectViews(tenant, model, when) {
  for (const channel of [undefined, ...model.channels.keys()]) {
    const { result } = (await tenant.mcp('skills/list', {}, { channel })).body;
    const listing = result.skills.map(({ uri, resources }) => [
      uri,
      Object.fromEntries(resources.map((file) => [file.uri, file.digest])),
    ]);
    expect(Object.fromEntries(listing), `${channel} ${when}`).toEqual(
      listingOf(model, channel ?? model.defaultChannel),
    );
  }
  const { items } = (await tenant.api('GET', '/releases?limit=1000')).body;
  expect(
    items.map(({ release, purged }) => [release, purged]),
    when,
  ).toEqual(
    [...model.releases]
      .slice(1)
      .reverse()
      .map(([number, { purged }]) => [number, purged]),
  );
}

/** From the store itself, since a cache would hide a file that a sweep took wrongly. */
async function expectStoredFiles(slug, model, when) {
  const tenant = await server.running.services.catalog.tenant(slug);
  const texts = [...model.stored];
  expect(await tenant.store.missingBlobs(tenant.id, texts.map(digestOf)), when).toEqual(new Set());
  expect(tenant.record.storedBytes, when).toBe(texts.join('').length);
}

it(`agrees with a plain model after each of ${STEPS} random steps`, { timeout: STEPS * 1000 }, async () => {
  const [tenant, model] = [await server.createTenant(), new Model()];
  const statuses = new Set();
  for (const [index, run] of fc.sample(steps, { seed: SEED, numRuns: STEPS, unbiased: true }).entries()) {
    const [pending, foreseen] = run(tenant, model);
    const { status, text } = await pending;
    const when = `at step ${index} of seed ${SEED}`;
    expect(status, `${when}: ${text}`).toBe(foreseen);
    statuses.add(status);
    await expectViews(tenant, model, when);
    await expectStoredFiles(tenant.slug, model, when);
  }
  expect([...statuses]).toEqual(expect.arrayContaining([200, 201, 404, 409]));

  await server.restart();
  await expectViews(tenant, model, 'after a restart');
  const copy = await server.createTenant();
  const imported = await copy.api('POST', '/import', { body: await exportOf(tenant) });
  expect(imported.status, imported.text).toBe(201);
  await expectViews(copy, model, 'in an imported copy');
});
