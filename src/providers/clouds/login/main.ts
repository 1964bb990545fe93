// The program that gets a cloud's credential from the vendor's own library. Its other end is providers/login.ts.
// Its argument is the cloud, stdin holds the session's variables, and its last line of output is a LoginReply.
import { json } from "node:stream/consumers";
import { codeOf, messageOf } from "../../../core/errors.ts";
import type { CloudLogin, Credential, LoginReply } from "../../wire.ts";

const LOGINS: Record<CloudLogin, () => Promise<{ logIn(): Promise<Credential> }>> = {
  aws: () => import("./aws.ts"),
  google: () => import("./google.ts"),
  azure: () => import("./azure.ts"),
};
const NETWORK_FAULT = /^(ECONN|ETIMEDOUT|EPIPE|EAI_AGAIN|ENOTFOUND|ENET|EHOST)/;

async function replyFor(cloud: CloudLogin): Promise<LoginReply> {
  try {
    Object.assign(process.env, await json(process.stdin));
    return await (await LOGINS[cloud]()).logIn();
  } catch (error) {
    return { error: messageOf(error), transient: NETWORK_FAULT.test(codeOf(error) ?? "") };
  }
}

void replyFor(process.argv[2] as CloudLogin).then((reply) => {
  // A library may have left a timer or a connection open.
  process.stdout.write(`\n${JSON.stringify(reply)}`, () => process.exit());
});
