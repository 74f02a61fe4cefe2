const curbline = require("curbline");

import("./decision.mjs").then(({ decision }) => console.log(JSON.stringify(decision(curbline))));
