-- Under -I0.3 -Iw0, a pause of a second must bring an idle collection, even with a large heap.
import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.IORef
import qualified Data.Map as Map
import Data.Word
import GHC.Stats
import System.Exit

main :: IO ()
main = do
  table <- newIORef =<< evaluate (Map.fromDistinctAscList [(i, i) | i <- [1 .. 1000000 :: Int]])
  before <- major_gcs <$> getRTSStats
  -- Three pauses are enough, unless the machine is busy.
  let pause :: Int -> IO Word32
      pause left = do
        threadDelay 1000000
        now <- major_gcs <$> getRTSStats
        if now - before >= 3 || left == 0 then pure now else pause (left - 1)
  after <- pause 20
  readIORef table >>= print . Map.size
  when (after - before < 3) $ die (show (after - before) ++ " idle collections")
