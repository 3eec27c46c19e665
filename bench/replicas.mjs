import assert from 'node:assert/strict';
import { once } from 'node:events';
import { request } from 'node:http';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { startCluster } from '../test/postgres/cluster.mjs';
import { CALLS, checkedAnswers, requestOf, send } from './calls.mjs';
import { digestsOf, usualCatalog, usualSkill, writeArchive } from './catalog.mjs';
import { median, report, whole } from './report.mjs';
import { scratchPath, startDepot } from './servers.mjs';

const SLUG = 'acme';
const SKILLS = 200;
const ROUNDS = 30;
/** For each replica. */
const READS_A_SECOND = 200;
const READERS = 4;
const LISTENERS = 100;

/** Resolves once the stream is acknowledged. `next` and `ended` give the time of a notification, and of the end. */
async function listen(url, target) {
  const params = { notifications: { resourcesListChanged: true } };
  const { headers, body } = requestOf({ target, method: 'subscriptions/listen', params }, 1);
  const [response] = await once(request(url + target.path, { method: 'POST', headers }).end(body), 'response');
  assert.equal(response.statusCode, 200);
  const lines = createInterface(response);
  const heard = (word) =>
    new Promise((resolve) => {
      lines.on('line', function look(line) {
        if (!line.includes(word)) return;
        lines.off('line', look);
        resolve(performance.now());
      });
    });
  await heard('acknowledged');
  return { next: () => heard('list_changed'), ended: () => once(response, 'end').then(() => performance.now()) };
}

const listenOnAll = (depots, target, count) =>
  Promise.all(depots.flatMap(({ url }) => Array.from({ length: count }, () => listen(url, target))));

/** Checked reads at a bounded rate. Gives their times and the rate that was reached. */
async function keepReading(url, calls, isDone) {
  const began = performance.now();
  const times = [];
  const hosts = Array.from({ length: READERS }, async () => {
    while (!isDone()) {
      const [call, sent] = [calls[times.length % calls.length], performance.now()];
      const pace = sleep((1000 * READERS) / READS_A_SECOND);
      call.check((await send(url, call)).result);
      times.push(performance.now() - sent);
      await pace;
    }
  });
  await Promise.all(hosts);
  return { times, rate: (times.length * 1000) / (performance.now() - began) };
}

/** From the moment the change is sent until every listener has it and every replica's next answer shows it. */
async function timeToShow(depots, change, heard, check) {
  const sent = performance.now();
  await change();
  await Promise.all(depots.map(check));
  const shown = performance.now();
  const times = await Promise.race([Promise.all(heard), sleep(10_000, undefined, { ref: false })]);
  assert.ok(times, 'A listener never heard of the change');
  return Math.max(shown, ...times) - sent;
}

async function measure(depots) {
  const [first] = depots;
  const files = [...usualCatalog(SKILLS)];
  const latest = await first.createTenant(SLUG, await writeArchive(scratchPath('catalog.tar'), files));
  await first.api('PUT', `/tenants/${SLUG}/channels/stable`, { release: 1 });
  const tokenFor = (channel) =>
    first.api('POST', `/tenants/${SLUG}/tokens`, { name: 'host', role: 'read', channels: [channel] });
  const stable = { path: `/t/${SLUG}/c/stable/mcp`, token: (await tokenFor('stable')).token };
  const admin = await first.api('POST', `/tenants/${SLUG}/tokens`, { name: 'admin', role: 'admin' });
  const headers = { authorization: `Bearer ${admin.token}` };
  const calls = CALLS['resources/read'](first.url, latest, digestsOf(files));
  for (const { url } of depots) await checkedAnswers(url, calls);
  const onLatest = await listenOnAll(depots, latest, LISTENERS / 2);
  const onStable = await listenOnAll(depots, stable, LISTENERS / 2);

  const times = { publish: [], promotion: [], revocation: [] };
  async function change(round) {
    const through = depots[round % depots.length];
    const skill = usualSkill(SKILLS, round);
    const archive = await writeArchive(scratchPath('skill.tar'), skill);
    const serves =
      (target) =>
      ({ url }) =>
        checkedAnswers(url, CALLS['resources/read'](url, target, digestsOf(skill.slice(0, 1))));
    const news = (streams) => streams.map(({ next }) => next());

    const publish = () => through.publish(SLUG, archive);
    times.publish.push(await timeToShow(depots, publish, news(onLatest), serves(latest)));

    const promote = () => through.api('PATCH', `/tenants/${SLUG}/channels/stable`, { release: round + 2 });
    times.promotion.push(await timeToShow(depots, promote, news(onStable), serves(stable)));

    const { id, token } = await tokenFor('latest');
    const doomed = { path: latest.path, token };
    const ends = (await listenOnAll(depots, doomed, 1)).map(({ ended }) => ended());
    const revoke = () => fetch(`${through.url}/api/v1/tenants/${SLUG}/tokens/${id}`, { method: 'DELETE', headers });
    const refuses = ({ url }) => assert.rejects(send(url, { target: doomed, method: 'skills/list' }), /"status":401/);
    times.revocation.push(await timeToShow(depots, revoke, ends, refuses));
  }

  let done = false;
  const changing = (async () => {
    for (let round = 0; round < ROUNDS; round++) await change(round);
  })().finally(() => {
    done = true;
  });
  const [, ...loads] = await Promise.all([changing, ...depots.map(({ url }) => keepReading(url, calls, () => done))]);
  return { times, loads };
}

/** Three replicas on one PostgreSQL with its default durability, each under a steady load of reads. */
export async function replicas() {
  const cluster = await startCluster();
  const depots = [];
  try {
    for (let index = 0; index < 3; index++)
      depots.push(await startDepot(undefined, { SKILLDEPOT_DATABASE_URL: cluster.url }));
    const { times, loads } = await measure(depots);
    for (const [change, values] of Object.entries(times)) {
      const worst = Math.max(...values);
      const figures = `median ${whole(median(values))} ms, worst of ${ROUNDS} ${whole(worst)} ms`;
      report(`a ${change} shows on 3 replicas and their listeners`, figures, 'under 1,000 ms', worst < 1000);
    }
    const reads = loads.flatMap((load) => load.times);
    const p99 = reads.toSorted((a, b) => a - b)[Math.floor(reads.length * 0.99)];
    console.log(
      `        meanwhile, on each: ${LISTENERS} listeners and ${whole(median(loads.map(({ rate }) => rate)))} reads a second (median ${median(reads).toFixed(1)} ms, p99 ${whole(p99)} ms)`,
    );
  } finally {
    // A replica that took no upload has made no data folder to remove.
    await Promise.all(depots.map((depot) => depot.stop({ keep: true })));
    await cluster.remove();
  }
}
