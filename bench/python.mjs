import { benchPython } from "../scripts/python.mjs";

benchPython();
