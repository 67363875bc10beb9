// The client that the trial makes its mistakes in. It exits with 0 once it has subscribed and done its work.
import { Identity, Timestamp } from 'spacetimedb';
import { DbConnection, tables } from './module_bindings';

const host = process.env.TRIAL_HOST;
const item = { id: 0n, ownerId: Identity.zero(), kind: { tag: 'Sword' as const }, made: Timestamp.now() };

function fail(what: string, error: unknown) {
  console.error(what, error);
  process.exit(1);
}

async function work(conn: DbConnection) {
  // The work.
}

const connection = DbConnection.builder()
  .withUri(`ws://${host}`)
  .withDatabaseName('trial')
  .onConnectError((_, error) => fail('Error connecting to SpacetimeDB:', error))
  .onDisconnect((_, error) => fail('Disconnected:', error))
  .onConnect(conn => {
    const subscription = conn
      .subscriptionBuilder()
      .onError(ctx => fail('Subscription failed:', ctx.event))
      .onApplied(async () => {
        await work(conn);
        process.exit(0);
      })
      .subscribe([tables.note]);
  })
  .build();
