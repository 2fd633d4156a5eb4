// The cluster map, and writes in the picture.

import { expect, test } from './playground.js';

const machine = (page, name) => page.getByRole('list', { name: 'Machines' }).getByRole('listitem', { name, exact: true });

test('the map shards a table, adds a shard, slows a link and fails a machine, each by a line of the script', async ({ playground, page }) => {
  await playground.openScript(`CREATE TABLE "<b>it's" AS SELECT least(g, 50) AS "the key" FROM generate_series(1, 200) g;
SELECT count(*) FROM "<b>it's";`);
  await playground.tab('Cluster');
  await expect(machine(page, 'coordinator')).toContainText(`"<b>it's"200 rows`);
  await playground.pick('Placement of', 'sharded by the key');
  await expect(page.getByText(/Largest by the key: 50\s\(151 rows\)/)).toBeVisible();
  await playground.button('Add a shard').click();
  await expect(machine(page, 's5')).toContainText(`"<b>it's"`);

  const link = page.getByRole('combobox', { name: 'Round trip of s2' });
  await link.focus();
  await link.press('ArrowDown');
  await playground.settled();
  await expect(link).toBeFocused();
  await playground.pick('Round trip of s2', '40 ms');
  expect((await playground.totals())[0]).toBeGreaterThan(200);
  await playground.pick('Failure of s3', 'with an error');
  await expect(playground.headline).toContainText('The statement fails');
  expect((await playground.script()).split('\n').slice(2, -1)).toEqual([
    `SELECT create_servers(5, rtt => '1ms');`,
    `SELECT create_distributed_table('"<b>it''s"', 'the key');`,
    `ALTER SERVER s2 OPTIONS (SET rtt '40ms');`,
    `ALTER SERVER s3 OPTIONS (ADD fail 'error');`,
  ]);
});

test('a commit that fails halfway shows its damage, and two phases leave none', async ({ playground, page }) => {
  await page.setViewportSize({ width: 390, height: 800 });
  await playground.open('#example=writes');
  await playground.tab('Cluster');
  await playground.pick('Failure of s2', 'at commit');
  await expect(playground.headline).toContainText('leaves its write half done');
  await expect(playground.badges).toContainText('committed on s1');
  await expect(machine(page, 's1')).toContainText(/payments[1-9]\d rows/);
  await expect(machine(page, 's3')).toContainText('payments0 rows');
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);

  await playground.openScript((await playground.script()).replace('commit = off', 'commit = on'));
  await expect(playground.headline).toContainText('changes nothing');
  await playground.tab('Cluster');
  await expect(machine(page, 's1')).toContainText('payments0 rows');
});

test('rows that go from shard to shard are on the plan and the map', async ({ playground, page }) => {
  await playground.open('#example=joins');
  await expect(playground.nodes.filter({ hasText: 'Broadcast Exchange' })).toContainText('3,000 rows');
  await playground.tab('Cluster');
  await expect(machine(page, 's1')).toContainText(/To coordinator5 rows.*To servers.*From servers/);
});
