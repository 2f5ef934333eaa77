import { readFilm } from "./scenario.js";

readFilm(JSON.parse(process.env.SETTINGS)).then(console.log);
