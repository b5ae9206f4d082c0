// Scripts add live updates, uploads and conveniences. Every link and filter works without them.

import "./drawer.js";
import "./filters.js";
import "./forms.js";
import "./matrix.js";
import "./menus.js";
import "./suspects.js";
import "./upload.js";
import { follow } from "./live.js";
import { prepare, revealOpenTab, showPermalink } from "./pages.js";

prepare(document);
revealOpenTab();
showPermalink();
follow();
