import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;

/**
 * A NameNode and three DataNodes in one JVM: Hdfs FOLDER ADDRESS. MiniDFSCluster does the same,
 * but its NameNode can only be at 127.0.0.1.
 *
 * <p>FOLDER/ready holds the RPC and HTTP ports. DataNode N stops while FOLDER/stop-N exists, and
 * FOLDER/up-N exists while it serves.
 */
public class Hdfs {
    public static void main(String[] arguments) {
        try {
            serve(Path.of(arguments[0]), arguments[1]);
        } catch (Throwable error) {
            error.printStackTrace();
            System.exit(1); // or the servers' threads would keep the JVM alive
        }
    }

    static void serve(Path folder, String host) throws Exception {
        DefaultMetricsSystem.setMiniClusterMode(true);
        Configuration settings = new HdfsConfiguration();
        for (String name : new String[] {
            "namenode.rpc-address", "namenode.http-address",
            "datanode.address", "datanode.http.address", "datanode.ipc.address"
        }) {
            settings.set("dfs." + name, host + ":0");
        }
        settings.set("fs.defaultFS", "hdfs://" + host + ":0");
        settings.set("hadoop.tmp.dir", folder.toString());
        settings.set("dfs.datanode.hostname", host);
        settings.set("hadoop.http.authentication.signature.secret.file", folder + "/secret");
        settings.set("dfs.blocksize", "1m");
        settings.set("dfs.heartbeat.interval", "1s");
        settings.set("dfs.namenode.edits.noeditlogchannelflush", "true");
        NameNode.format(settings);
        NameNode names = new NameNode(settings);
        names.getRpcServer().setPermission("/", new FsPermission("777"));
        int port = names.getNameNodeAddress().getPort();
        settings.set("dfs.namenode.rpc-address", host + ":" + port);

        DataNode[] nodes = new DataNode[3];
        for (boolean isFirst = true; ; isFirst = false) {
            for (int n = 0; n < nodes.length; n++) {
                boolean isWanted = !Files.exists(folder.resolve("stop-" + n));
                if (isWanted && nodes[n] == null) {
                    nodes[n] = startDataNode(settings, folder.resolve("data-" + n));
                    Files.createFile(folder.resolve("up-" + n));
                } else if (!isWanted && nodes[n] != null) {
                    nodes[n].shutdown();
                    nodes[n] = null;
                    Files.delete(folder.resolve("up-" + n));
                }
            }
            if (isFirst) {
                String ports = port + " " + names.getHttpAddress().getPort() + "\n";
                Files.move(Files.writeString(folder.resolve("ports"), ports), folder.resolve("ready"));
            }
            Thread.sleep(50);
        }
    }

    static DataNode startDataNode(Configuration shared, Path data) throws Exception {
        Configuration settings = new HdfsConfiguration(shared);
        settings.set("dfs.datanode.data.dir", data.toString());
        DataNode node = DataNode.createDataNode(new String[0], settings);
        while (!node.isDatanodeFullyStarted()) {
            Thread.sleep(50);
        }
        return node;
    }
}
