// Every worker that runs the engine starts here, and a message gives it a role.

import { coordinate } from './coordinator.js';
import { serve } from './lifeline.js';
import { initSync, provideZones, serveParent } from './wasm/fanin.js';
import { zones } from './zones.js';

serve(({ role, module }) => {
  // Synchronously, so that the role's own handler gets the very next message.
  initSync({ module });
  provideZones(zones);
  if (role === 'coordinator') coordinate(module);
  else serveParent(role);
});
