// The page as a user works it, served from a sub-path of a plain static host with no special headers.

import { test as base, expect } from '@playwright/test';
import { DIST, serveStatic } from '../support/browser.js';
import { unpack } from './snapshots.js';

export { expect };

const isChromium = (context) => context.browser().browserType().name() === 'chromium';

/** By real keys. After Playwright's `fill`, Firefox sees no change. */
export async function retype(field, value) {
  await field.selectText();
  await field.pressSequentially(`${value}`);
}

/** Firefox has no such permissions, and is given a preference instead. */
export async function allowClipboard(context) {
  if (isChromium(context)) await context.grantPermissions(['clipboard-read', 'clipboard-write']);
}

export class Playground {
  constructor(page, address) {
    Object.assign(this, { page, address });
    this.headline = page.getByRole('heading', { level: 1 });
    this.badges = page.locator('.badges');
    this.alert = page.getByRole('alert');
    this.editor = page.getByRole('textbox', { name: 'SQL script' });
    this.runs = page.locator('figure.run');
    this.lesson = page.getByRole('region', { name: 'Lesson' });
    this.choices = this.lesson.locator('.choices button');
    this.nodes = page.getByRole('treeitem');
    this.cells = page.getByRole('cell');
  }

  async open(fragment = '') {
    await this.page.goto(this.address + fragment);
    await this.settled();
  }

  openScript(script) {
    return this.open(`#sql=${encodeURIComponent(script)}`);
  }

  async settled() {
    await this.page.evaluate(() => new Promise(requestAnimationFrame));
    await expect(this.page.locator('main')).toHaveAttribute('aria-busy', 'false', { timeout: 150_000 });
  }

  button(name) {
    return this.page.getByRole('button', { name, exact: true });
  }

  knob(label) {
    return this.page.getByLabel(label, { exact: true });
  }

  /** Opens More, if a control is kept there. */
  async reach(control) {
    const more = this.page.getByRole('button', { name: 'More', exact: true, expanded: false });
    if (!(await control.isVisible()) && (await more.isVisible())) await more.click();
    return control;
  }

  async turn(label, value) {
    await this.reach(this.knob(label));
    await retype(this.knob(label), value);
    await this.knob(label).press('Enter');
    await this.settled();
  }

  async pick(label, option) {
    await (await this.reach(this.page.getByRole('combobox', { name: label }))).selectOption(option);
    // Another example is open only once its script has come.
    if (label === 'Example') await this.page.waitForFunction(() => location.hash);
    await this.settled();
  }

  /** Opens a lesson, a challenge or one of the other examples, from the course's contents. */
  async goTo(id) {
    await this.page.getByRole('combobox', { name: 'Example' }).selectOption('course');
    const contents = this.page.getByRole('dialog', { name: 'The course' });
    await contents.getByText('More examples').click();
    await contents.locator(`button[value="${id}"]`).click();
    await expect(contents).toBeHidden();
    await this.settled();
  }

  /** Presses a button, which may be under More. */
  async press(name) {
    await (await this.reach(this.button(name))).click();
  }

  async choose(name) {
    await (await this.reach(this.page.getByRole('radio', { name }))).check();
    await this.settled();
  }

  tab(name) {
    return this.page.getByRole('group', { name: 'View' }).getByRole('button', { name }).click();
  }

  async type(script) {
    await this.editor.focus();
    await this.page.keyboard.press('ControlOrMeta+a');
    if (isChromium(this.page.context())) return this.page.keyboard.insertText(script);
    // In Firefox, that would double each line end.
    await this.page.evaluate((script) => navigator.clipboard.writeText(script), script);
    await this.page.keyboard.press('ControlOrMeta+v');
  }

  async run(script) {
    await this.type(script);
    await this.page.keyboard.press('ControlOrMeta+Enter');
    await this.settled();
  }

  /** The address that Share gives. */
  async link() {
    await this.button('Share').click();
    await this.page.getByRole('radio', { name: 'Link' }).check();
    const link = await this.page.getByRole('textbox', { name: 'Link', exact: true }).inputValue();
    await this.page.getByRole('dialog', { name: 'Share' }).getByRole('button', { name: 'Close' }).click();
    return link;
  }

  /** The whole script. The editor's DOM holds only the lines in view. */
  async script() {
    return unpack(await this.link()).script;
  }

  /** The total of each run on screen, in milliseconds. */
  async totals() {
    const texts = await this.runs.locator('.total').allTextContents();
    return texts.map((text) => parseFloat(text.replaceAll(',', '')) * (text.endsWith('ms') ? 1 : 1000));
  }
}

export const test = base.extend({
  host: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      const host = await serveStatic({ '/some/course/': DIST });
      await use(host.url);
      host.close();
    },
    { scope: 'worker' },
  ],
  playground: async ({ page, host }, use) => {
    const crashes = [];
    page.on('pageerror', (error) => crashes.push(error.message));
    page.on('console', (message) => message.text().includes('Content Security Policy') && crashes.push(message.text()));
    await use(new Playground(page, `${host}/some/course/index.html`));
    expect(crashes).toEqual([]);
  },
});
