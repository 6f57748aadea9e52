-- One object has one stable name, wherever it moves; a name does not keep its object alive;
-- and the table's entries are used again.
import Control.Exception
import Control.Monad
import Data.IORef
import Data.Maybe
import qualified Data.Set as Set
import System.Mem
import System.Mem.StableName
import System.Mem.Weak

{-# NOINLINE object #-}
object :: Int -> IO (Maybe Int)
object i = evaluate (Just $! i + 1000)

{-# NOINLINE static #-}
static :: [Bool]
static = [True, False]

main :: IO ()
main = do
  objects <- mapM object [1 .. 3000]
  names <- mapM makeStableName objects
  print (Set.size (Set.fromList (map hashStableName names)))
  forM_ [performMinorGC, performMinorGC, performMajorGC, performMinorGC] $ \collect -> do
    collect
    again <- mapM makeStableName objects
    print (again == names, map hashStableName again == map hashStableName names)

  twin <- object 1 >>= makeStableName
  print (twin == head names)

  a <- makeStableName $! static
  performMajorGC
  (makeStableName $! static) >>= print . (== a)

  -- An evaluated thunk is the same object as its value.
  let thunk = reverse objects
  value <- evaluate thunk
  (==) <$> makeStableName thunk <*> (performMinorGC >> makeStableName value) >>= print

  ref <- newIORef ()
  weak <- mkWeakIORef ref (pure ())
  orphan <- makeStableName $! ref
  performMajorGC
  deRefWeak weak >>= print . isJust
  later <- mapM (object >=> makeStableName) [1 .. 3000]
  print (hashStableName orphan `notElem` map hashStableName later)

  highest <- forM [1 .. 30 :: Int] $ \_ -> do
    performMajorGC
    evaluate . maximum . map hashStableName =<< mapM (object >=> makeStableName) [1 .. 2000]
  print (maximum highest < 30000)
